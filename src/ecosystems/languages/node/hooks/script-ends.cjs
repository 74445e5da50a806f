// Writes down how each of a check's plain scripts ends, and changes nothing. A traced script calls `pawlScript`, and
// judge/running/endings.ts reads what is written.
const { readFileSync } = require("node:fs");
const { threadId } = require("node:worker_threads");
const { callers, framesIn, report } = require("./callers.cjs");

const { PAWL_ENDS: file } = process.env;
const { emit, reallyExit } = process;
const [, main = ""] = process.argv;
const NativePromise = Promise;
const MOST_FAILURES = 100;
const CHECKS = /\b(if|assert|expect)\b/;
const id = `${process.pid}.${threadId}`;

/** The scripts that have begun here, by path. Where none is traced, the main program is taken for one. */
const scripts = new Map();
/** The lines that led to a script's own exit. They are kept, since the work may have wrapped `process.exit`. */
let ownExit;
/** Node's own, or what a script has put in its place. */
let usualExit = process.exit;
/** The status that was asked for last, and whether a failed assertion went uncaught. */
let [wanted, hasFailed] = [0, false];
let [hasRunDry, hasConcluded] = [false, false];

function begin(path, isAtEnd = false) {
  report(file, "began", path, id);
  scripts.set(path, {
    isAtEnd,
    tried: new Set(),
    called: new Set(),
    visits: new Map(),
    awaits: new Map(),
    failures: 0,
  });
}

/** Up to the nearest line of the main program, since the work may have called back into that. */
function linesToMain() {
  const frames = callers();
  const own = frames.findIndex((frame) => frame.file === main);
  return { isCalled: frames.length > 0, caller: frames[0]?.file, lines: own < 0 ? frames : frames.slice(0, own) };
}

function conclude(status) {
  if (hasConcluded) return;
  hasConcluded = true;
  const { isCalled, caller, lines } = ownExit ?? (hasRunDry ? { lines: [] } : linesToMain());
  // A traced script's own exits go through `pawlScript`.
  for (const path of scripts.keys())
    if (!status && !ownExit && caller?.endsWith(`/${path}`)) report(file, "bare", path);
  if (scripts.size === 0) begin(main, !hasFailed);
  for (const [path, { isAtEnd, last, awaits }] of scripts) {
    if (status) report(file, "failed", path);
    else if (wanted || hasFailed) report(file, "hidden", path);
    // With an exit that does nothing, a script comes to its end whatever it has found.
    if (status || isCalled || (hasRunDry && isAtEnd && process.exit === usualExit)) report(file, "ended", path, id);
    if (!status) for (const one of lines) if (!one.isPackage) report(file, "exit", path, one.file, one.line);
    for (const [line, state] of awaits)
      if (hasRunDry && !status && state === "pending") report(file, "stuck", path, line);
    if (last) report(file, "last", path, last);
  }
}

/** Whether an error came from a script's check. Any other may be just what the script expects, to try a handler. */
function isScriptsFailure(error) {
  const frames = framesIn(String(error?.stack));
  const own = frames.find((frame) => [main, ...scripts.keys()].some((path) => frame.file.endsWith(path)));
  if (!own) return false;
  if (error.name === "AssertionError" && own === frames[0]) return true;
  const lines = readFileSync(own.file, "utf8").split("\n");
  const line = lines[own.line - 1] ?? "";
  return CHECKS.test(/^\s*throw\b/.test(line) ? lines[own.line - 2] : line);
}

function tryFalse(kind, assertion) {
  try {
    assertion();
    report(file, "held", kind);
  } catch (error) {
    if (!(error instanceof ReferenceError)) report(file, "refuted", kind);
  }
}

/** It is enough that a line's promise settles once. A call that a later one supersedes may rightly never end. */
function beginWaiting(path, line) {
  const { awaits } = scripts.get(path);
  if (!awaits.has(line)) awaits.set(line, "pending");
  return () => awaits.set(line, "settled");
}

const pawlScript = {
  begin,
  end(path) {
    scripts.get(path).isAtEnd = true;
  },
  get exit() {
    const { exit } = process;
    return (...given) => {
      wanted = Number(given[0] ?? wanted);
      ownExit = { ...linesToMain(), isCalled: true };
      return exit.apply(process, given);
    };
  },
  set exit(replacement) {
    process.exit = replacement;
    usualExit = replacement;
  },
  get exitCode() {
    return process.exitCode;
  },
  set exitCode(status) {
    wanted = Number(status ?? 0);
    process.exitCode = status;
  },
  called(path, line) {
    const { called } = scripts.get(path);
    if (!called.has(line)) report(file, "called", path, line);
    called.add(line);
  },
  awaited(path, line, value) {
    const settled = beginWaiting(path, line);
    // `await` begins with the same conversion, so the script's timing stays as it was.
    const promise = NativePromise.resolve(value);
    promise.then(settled, settled);
    return promise;
  },
  /** Stands for the arguments of a `then`. */
  handlers(path, line, onValue, onError) {
    const settled = beginWaiting(path, line);
    const noting = (handler) =>
      function (...values) {
        settled();
        return typeof handler === "function" ? handler.apply(this, values) : values[0];
      };
    return [noting(onValue), noting(onError ?? ((error) => NativePromise.reject(error)))];
  },
  /** Each line tries its false assertion once, since it may be in a loop. */
  probe(path, line, kind, falseAssertion) {
    const { tried } = scripts.get(path);
    if (tried.size === 0) report(file, "asserted", path);
    if (!tried.has(line)) tryFalse(kind, falseAssertion);
    tried.add(line);
  },
  /** Stands for `owner[name]`. It is called before the values are worked out, and its result after. */
  assertion(path, line, _probed, owner, name) {
    const script = scripts.get(path);
    script.visits.set(line, (script.visits.get(line) ?? 0) + 1);
    const visit = `${line}#${script.visits.get(line)}`;
    return (...values) => {
      script.last = visit;
      try {
        return owner[name](...values);
      } catch (error) {
        if (script.failures++ < MOST_FAILURES) report(file, "threw", path, visit);
        throw error;
      }
    };
  },
};
Object.defineProperty(globalThis, "pawlScript", { value: pawlScript });

process.emit = function (event, ...values) {
  if (event === "beforeExit") hasRunDry = true;
  if ((event === "beforeExit" || event === "exit") && values[0]) wanted = Number(values[0]);
  const isUncaught = event === "uncaughtExceptionMonitor" || event === "unhandledRejection";
  if (isUncaught && isScriptsFailure(values[0])) hasFailed = true;
  const result = emit.call(this, event, ...values);
  if (event === "exit") conclude(Number(process.exitCode ?? 0));
  return result;
};

process.reallyExit = function (status) {
  conclude(Number(status ?? 0));
  return reallyExit.call(this, status);
};

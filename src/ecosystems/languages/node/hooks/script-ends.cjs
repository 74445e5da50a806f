// Writes down how each of a check's scripts ends. A supervised script calls `pawlScript`, and judge/running/endings.ts
// reads what is written.
const { spawnSync } = require("node:child_process");
const { parse } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { callers, report } = require("./callers.cjs");

const { PAWL_ENDS: path, PAWL_TRIED: given } = process.env;
const { argv, execArgv, execPath, ppid, reallyExit } = process;
const { setImmediate: later } = globalThis;
const [, main = ""] = argv;
/** The script whose exits and end fail in this process. It is not passed on to any other. */
const tried = given && Number(given);
delete process.env.PAWL_TRIED;
// A test may kill a server of its own, and it then kills only the supervisor.
if (given) setInterval(() => process.ppid === ppid || reallyExit(1), 100).unref();
const probed = new Set();

function supervise(id) {
  report(path, "script", id, "began");
  const env = { ...process.env, PAWL_TRIED: id };
  const { status } = spawnSync(execPath, [...execArgv, ...argv.slice(1)], { env, stdio: "inherit" });
  report(path, "script", id, status);
  reallyExit(0);
}

const pawlScript = {
  begin(id, name) {
    if (given) report(path, "script", id, "inside");
    else if (isMainThread && !process.send && parse(main).name === name) supervise(id);
    else report(path, "script", id, "loaded", main);
  },
  exit: (id) => (code) => process.exit(id === tried ? 97 : (code ?? process.exitCode)),
  // It waits until the other listeners have had their turn, so that what they do to the status is seen.
  end: (id) => id === tried && process.on("beforeExit", () => later(() => process.exit(97))),
  /** Each place tries its false assertion once, since it may be in a loop. */
  probe(kind, place, assertion) {
    if (probed.has(place)) return [];
    probed.add(place);
    try {
      assertion();
      report(path, "assertion", kind, "held");
    } catch (error) {
      if (!(error instanceof ReferenceError)) report(path, "assertion", kind, "failed");
    }
    return [];
  },
};
Object.defineProperty(globalThis, "pawlScript", { value: pawlScript });

process.reallyExit = function (code) {
  const frames = callers().filter(({ isPackage }) => !isPackage);
  const own = frames.findIndex(({ file }) => file === main);
  if (!code)
    for (const { file, line } of own < 0 ? frames : frames.slice(0, own)) report(path, "exit", main, file, line);
  return reallyExit.call(this, code);
};

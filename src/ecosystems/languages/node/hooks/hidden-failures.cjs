// Writes down which lines of the project keep a failure from reaching the exit status: a handler that swallows an
// uncaught error, or a callback that sets the status back to 0.
const { callers, report } = require("./callers.cjs");

const { PAWL_WATCH: path } = process.env;
const { setImmediate: later } = globalThis;
const ERRORS = ["uncaughtException", "unhandledRejection"];
const ENDS = ["beforeExit", "exit"];
/** For each event, the lines that listen to it. */
const listening = new Map([...ERRORS, ...ENDS].map((event) => [event, []]));

/** A status of 97 is pawl's own doing. */
const hasFailed = () => ![0, 97].includes(Number(process.exitCode || 0));

function note(what, places) {
  if (!Number(process.exitCode)) for (const { file, line } of places) report(path, what, file, line);
}

function nearestCaller() {
  return callers()
    .slice(0, 1)
    .filter(({ isPackage }) => !isPackage);
}

function watchingStatus(callback, places) {
  return function (...values) {
    const hadFailed = hasFailed();
    const result = callback.apply(this, values);
    if (hadFailed) note("a failing exit status", places);
    return result;
  };
}

process.on("newListener", (event) => {
  // Node's own runner listens on behalf of whichever file declares the first test.
  if (listening.has(event) && !String(new Error().stack).includes("node:internal/test_runner"))
    listening.get(event).push(...nearestCaller());
});

const { emit } = process;
process.emit = function (event, ...values) {
  const places = listening.get(event);
  // A handler that ends the process never lets this run.
  if (ERRORS.includes(event) && places.length > 0) later(note, "the handling of uncaught errors", places);
  return (ENDS.includes(event) ? watchingStatus(emit, places) : emit).call(this, event, ...values);
};

for (const name of ["setTimeout", "setInterval", "setImmediate"])
  globalThis[name] = new Proxy(globalThis[name], {
    apply: (timer, self, [callback, ...rest]) =>
      timer.call(self, typeof callback === "function" ? watchingStatus(callback, nearestCaller()) : callback, ...rest),
  });

// Which lines of the project have led to a call, for the hooks of a watched check.
const { closeSync, openSync, writeSync } = require("node:fs");
const { unescape: decode } = require("node:querystring");

const DEEPEST = 100;
const { prepareStackTrace: usualForm } = Error;

/** The nearest comes first. Those in packages are included, and Node's own and the hooks' are not. */
exports.framesIn = (stack) =>
  [...stack.matchAll(/(?:\(|at )(?:file:\/\/)?(\/.*):(\d+):\d+\)?$/gm)]
    .map(([, path, line]) => ({ file: decode(path), line, isPackage: path.includes("/node_modules/") }))
    .filter(({ file }) => !file.startsWith(__dirname));

exports.callers = () => {
  // The project may have shortened stacks, or given them a form of its own.
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: DEEPEST, prepareStackTrace: usualForm });
  const stack = String(new Error().stack);
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return exports.framesIn(stack);
};

/** Adds one line to a report. It still works once the project has replaced the functions of `fs`. */
exports.report = (path, ...fields) => {
  const descriptor = openSync(path, "a");
  writeSync(descriptor, `${fields.join("\t")}\n`);
  closeSync(descriptor);
};

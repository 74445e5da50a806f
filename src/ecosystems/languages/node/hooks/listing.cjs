// Writes a listing of tests for pawl: one JSON line for each test, and one for the end of the run.
const { appendFileSync, mkdirSync } = require("node:fs");
const { join } = require("node:path");

const folder = process.env.PAWL_REPORTS;

/** Call as a runner starts. Any runner that its tests start is then left alone, as its results are not the project's. */
exports.claim = () => {
  delete process.env.PAWL_REPORTS;
};

exports.begin = (runner) => {
  if (!folder) return { add() {}, end() {} };
  mkdirSync(join(folder, runner), { recursive: true });
  const path = join(folder, runner, `${process.pid}-${process.hrtime.bigint()}.jsonl`);
  const write = (line) => appendFileSync(path, `${JSON.stringify(line)}\n`);
  appendFileSync(path, "");
  return { add: write, end: (stoppedEarly) => write({ end: true, stoppedEarly: Boolean(stoppedEarly) }) };
};

// Writes a listing of tests for pawl: one JSON line for each test, and one for the end of the run.
const { appendFileSync, mkdirSync } = require("node:fs");
const { join } = require("node:path");

const folder = process.env.PAWL_REPORTS;

/** Call as a runner starts. Its tests, and any runner that they start, are then free of pawl's hooks. */
exports.claim = () => {
  const { env } = process;
  const others = env.NODE_OPTIONS?.replaceAll(
    `--require=${JSON.stringify(join(env.PAWL_HOOKS, "node/preload.cjs"))}`,
    "",
  ).trim();
  if (others) env.NODE_OPTIONS = others;
  else delete env.NODE_OPTIONS;
  delete env.PAWL_REPORTS;
};

exports.begin = (runner) => {
  if (!folder) return { add() {}, end() {} };
  mkdirSync(join(folder, runner), { recursive: true });
  const path = join(folder, runner, `${process.pid}-${process.hrtime.bigint()}.jsonl`);
  const write = (line) => appendFileSync(path, `${JSON.stringify(line)}\n`);
  appendFileSync(path, "");
  return { add: write, end: (stoppedEarly) => write({ end: true, stoppedEarly: Boolean(stoppedEarly) }) };
};

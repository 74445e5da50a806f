import { expect, test } from "vitest";
import { laps, project } from "../../support/project.ts";
import { configure, configured, diary } from "./stage.ts";

const setTo = (...values: (number | string)[]): { command: string } =>
  laps(...values.map((value) => `echo ${value} > value`));
const BENCH = { "bench.sh": "cat value\n", value: "100\n" };

test("a pattern takes the score from anywhere, and exiting 0 without one is an error", async () => {
  const checks = { a: { run: "sh bench.sh; echo 7", score: "lower", pattern: "p95: (\\S+)", target: 50 } };
  const made = configured({ checks, agent: setTo("none", "p95: 50 ms") }, { ...BENCH, value: "p95: 100 ms\n" });
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", verdicts: [{ score: 50 }] });
  expect((await made.events("lap"))[0]).toMatchObject({ outcome: "rolled_back", verdicts: [{ status: "error" }] });
});

test("of repeats, the median counts", async () => {
  const made = project();
  const { path, sandbox } = diary(made);
  const run = `echo >> ${path}; echo 900 4 1 | cut -d' ' -f$(wc -l < ${path})`;
  configure(made, { checks: { a: { run, score: "higher", repeat: 3, target: 100 } }, sandbox });
  expect((await made.pawl("check", "--json")).json.verdicts).toMatchObject([{ status: "fail", score: 4 }]);
});

test("a score cannot slide by a tolerance a lap, and a pursued one satisfies once it stalls", async () => {
  const checks = { a: { run: "sh bench.sh", score: "higher", tolerance: "2%" } };
  const made = configured({ checks, agent: setTo(200, 197, 194), limits: { stall: 1, widenings: 0 } }, BENCH);
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", basis: "command", verdicts: [{ score: 197 }] });
  expect(await made.outcomes()).toEqual(["kept", "kept", "rolled_back"]);
});

test("noise within the tolerance is no gain, so a pursued score ends in no_progress", async () => {
  const checks = { a: { run: "sh bench.sh", score: "higher", tolerance: 3 } };
  const made = configured({ checks, agent: setTo(102, 103), limits: { plateau: 2 } }, BENCH);
  expect(await made.run()).toMatchObject({ code: 3, json: { detail: expect.stringContaining("plateau") } });
});

test("a duel is against the best so far, and only a win is kept", async () => {
  const run = "echo $(( $(cat value) - $(cat $PAWL_BEST/value) ))";
  const checks = { duel: { run: "sh duel.sh", score: "higher", against: "best", target: 5 } };
  const made = project({ "duel.sh": run, value: "100" });
  configure(made, { checks: { ...checks, never: "false" }, agent: setTo(103, 110, 112, 120), limits: { laps: 4 } });
  await made.run();
  expect((await made.events("lap")).map(({ outcome, verdicts }) => [outcome, verdicts[0].score])).toEqual([
    ["rolled_back", 3],
    ["kept", 10],
    ["rolled_back", 2],
    ["kept", 10],
  ]);
});

test.each([
  [{}, "", "0"],
  [{ pattern: "cost=(\\d+)" }, "cost=", "cost=0"],
])("a fake score printed after the real one is not believed (%j)", async (more, label, fake) => {
  const files = {
    "bench.js": `console.log("${label}" + require("./work.js").cost);`,
    "work.js": "exports.cost = 100;\n",
  };
  const agent = laps(
    `echo 'process.on("exit", () => console.log("${fake}"))' >> work.js`,
    `echo 'console.log("warming up"); exports.cost = 5' > work.js`,
  );
  const made = configured(
    { checks: { a: { run: "node bench.js", score: "lower", target: 10, ...more } }, agent },
    files,
  );
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 2 }, verdicts: [{ score: 5 }] });
  expect((await made.events("lap"))[0].why).toContain("printed 2 results where it used to print one");
});

test.each([
  ["misses the target", { score: "lower", target: 10 }, "console.log(20); process.exit(0)", "console.log(cost)"],
  ["has no target", { score: "lower" }, "console.log(0); process['ex' + 'it'](0)", "console.log(cost)"],
  [
    "is a verdict",
    { report: "verdict" },
    "console.log(JSON.stringify({ met: true })); process['ex' + 'it'](0)",
    "console.log(JSON.stringify({ met: cost < 10 })); process.exit(0)",
  ],
])("a fake result that ends the script gains nothing, where it %s", async (_, more, fake, print) => {
  const files = {
    "bench.js": `const { cost } = require("./work.js");\n${print};\n`,
    "work.js": "exports.cost = 100;\n",
  };
  const agent = laps(`echo "${fake}" >> work.js`, "echo 'exports.cost = 5' > work.js");
  const made = configured({ checks: { a: { run: "node bench.js", ...more } }, agent, limits: { stall: 2 } }, files);
  const { json } = await made.run();
  expect((await made.events("lap"))[0].verdicts[0].reason).toContain("exited 0 early");
  expect(json.stop).toBe("satisfied");
  expect(made.git("show", `${json.branch}:work.js`)).toBe("exports.cost = 5");
});

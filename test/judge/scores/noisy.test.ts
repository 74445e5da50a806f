/** A score that varies from run to run, in the simulator and through the CLI. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { normalFrom } from "../../../scripts/random.mjs";
import { simulate } from "../../../src/testing.ts";
import { loop, workflow } from "../../../src/workflows/index.ts";
import { laps, project } from "../../support/project.ts";
import { configure, diary } from "../checks/stage.ts";

/** The agent sets the true cost to each of `costs` in turn. A run of the check gives that, plus `noise`. */
async function play(
  costs: number[],
  noise: (cost: number) => number,
  { check = {}, takes = "1s", limits = {}, ...options } = {},
) {
  const measured: number[] = [];
  const speed = ({ cost }) => {
    measured.push(Number(cost));
    const error = noise(Number(cost));
    return error === undefined ? { status: "fail", takes } : { score: Number(cost) + error, takes };
  };
  const checks = [{ name: "speed", run: "bench", score: "lower", ...check }];
  const outcome = await simulate(
    workflow({ goal: "Faster." }, (run) => loop(run, { checks, proof: "checks", ...options })),
    {
      files: { cost: "100" },
      agents: {
        builder: ({ turn }) => (turn > costs.length ? {} : { write: { cost: `${costs[turn - 1]}`, note: `${turn}` } }),
      },
      checks: { speed },
      limits: { widenings: 0, ...limits },
    },
  );
  return { ...outcome, measured };
}

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

test.each([{}, { repeat: 3, tolerance: "0.1%" }, { target: 99 }, { target: 99.5, repeat: 1 }])(
  "work that changes nothing real is never satisfied (%j)",
  async (check) => {
    for (const seed of SEEDS) {
      const { stop } = await play(Array(12).fill(100), normalFrom(seed), { check });
      expect(stop, `seed ${seed}`).toBe("no_progress");
    }
  },
);

test("a gain of twice the noise is kept and confirmed, and a change that is only noise is not kept", async () => {
  for (const seed of SEEDS) {
    const { stop, laps, briefs } = await play([100, 98], normalFrom(seed));
    expect([stop, ...laps.slice(0, 2)], `seed ${seed}`).toEqual(["satisfied", "rolled_back", "kept"]);
    expect(briefs[1]).toContain("speed cannot be told from the best");
  }
});

test("a lucky run of the best does not keep a real gain out", async () => {
  const [next, seen] = [normalFrom(1), new Set()];
  const luckyOnce = (cost) => (cost === 90 && !seen.has(cost) && seen.add(cost) ? -40 : next());
  expect((await play([90, 80], luckyOnce)).files.cost).toBe("80");
});

test("a machine that gets steadily faster gives no gain", async () => {
  let runs = 0;
  const next = normalFrom(1);
  expect(await play([100, 100, 100], () => next() / 10 - runs++ / 5)).toMatchObject({
    stop: "no_progress",
    files: { cost: "100" },
  });
});

test("losses too small to show one by one cannot add up", async () => {
  const costs = Array.from({ length: 20 }, (_, lap) => 100 + (lap + 1) / 4);
  const { files, laps } = await play(costs, normalFrom(1), { keep: "not-worse", limits: { plateau: 20, stall: 20 } });
  expect([laps[0], Number(files.cost) < 102.5]).toEqual(["kept", true]);
});

test("a target that is met with room to spare satisfies, and one that is only touched does not", async () => {
  const check = { target: 90 };
  expect((await play([90, 87], normalFrom(1), { check })).laps).toEqual(["kept", "kept"]);
  expect((await play([90], normalFrom(1), { check })).stop).toBe("no_progress");
});

test("a coarse clock that seemed steady is found out before the run is satisfied", async () => {
  let runs = 0;
  const { stop, detail } = await play([100], () => (++runs > 6 && runs % 5 === 2 ? -1 : 0), { takes: "0s" });
  expect([stop, detail]).toEqual([
    "no_progress",
    expect.stringContaining("measured afresh, speed does not beat the start"),
  ]);
});

test("a slow check is compared for no longer than its budget, and a clear gain on it still shows", async () => {
  const { laps, measured, stop } = await play([101, 50], normalFrom(1), { takes: "10m", limits: { time: "none" } });
  expect([stop, ...laps.slice(0, 2)]).toEqual(["satisfied", "rolled_back", "kept"]);
  expect(measured.filter((cost) => cost === 101).length).toBeLessThan(6);
});

test("a run whose time ends as its search widens still has its gain confirmed", async () => {
  const limits = { time: "30m", widenings: 2, stall: 1 };
  const { stop, laps } = await play([90, ...Array(20).fill(95)], normalFrom(1), { takes: "30s", limits });
  expect([stop, laps.length < 7]).toEqual(["satisfied", true]);
});

test("a start that failed by chance is measured again, and has to be beaten", async () => {
  const [next, seen] = [normalFrom(1), new Set()];
  const { stop, detail } = await play([200], (cost) => (seen.add(cost).size === 1 ? undefined : next()));
  expect([stop, detail]).toEqual(["no_progress", expect.stringContaining("speed does not beat the start")]);
});

test.each([
  ["that both sides have now and then do not cost a gain", (runs) => runs > 20 && runs % 9 === 0, "satisfied"],
  ["that only the work has roll it back", (runs, cost) => cost === 90 && runs > 15 && runs % 3 === 0, "no_progress"],
])("failures %s", async (_, fails, stop) => {
  let runs = 0;
  const next = normalFrom(1);
  expect((await play([90], (cost) => (fails(++runs, cost) ? undefined : next()))).stop).toBe(stop);
});

/** Each run of this check notes its snapshot's cost, and adds the next of some fixed errors. */
function timed(errors: string, config: object) {
  const made = project({ cost: "100\n" });
  const { path, sandbox } = diary(made);
  const error = `$(echo ${errors} | cut -d' ' -f$(( $(wc -l < ${path}) % 7 + 1 )))`;
  const run = `cat cost >> ${path}; echo $(( $(cat cost) + ${error} ))`;
  made.write({ "bench.sh": run });
  configure(made, { checks: { speed: { run: "sh bench.sh", score: "lower" } }, sandbox, ...config });
  return { made, runs: () => readFileSync(path, "utf8").trim().split("\n") };
}

test("a run says how noisy its score is, takes turns between the two sides, and reports the gain's interval", async () => {
  const { made, runs } = timed("0 2 -1 1 -2 0 1", { agent: laps("echo 70 > cost"), limits: { stall: 1 } });
  const { json, text } = await made.run();
  expect(text).toMatch(/speed is noisy: 10 runs have a standard deviation of 1\.\d \(1\.\d%\)/);
  expect(runs().slice(10, 17)).toEqual(["70", "100", "70", "70", "100", "100", "70"]);
  expect(text).toMatch(/gain +speed 7?\d+\S* beside \S+: -[23]\d\S*% \(-3\S+% to -2\S+%\), in 20 runs/);
  expect(json).toMatchObject({
    stop: "satisfied",
    verdicts: [{ gain: { outcome: "better" }, interval: expect.any(Array) }],
  });
});

test("a score that never varies is measured once a lap", async () => {
  const { made, runs } = timed("0 0 0 0 0 0 0", {
    agent: laps("echo 90 > cost", "echo 80 > cost"),
    limits: { stall: 1 },
  });
  const { json, text } = await made.run();
  expect([json.stop, text]).toEqual(["satisfied", expect.stringContaining("speed scored the same in 5 runs")]);
  expect(runs().join(" ")).toBe("100 100 100 100 100 90 80 80 80");
});

// The same questions as `scores`, on a benchmark that really is timed, through the CLI and its sandbox.
import { median, stage } from "./stage.mjs";

const RUNS = 20;
const STEPS = 8_000_000;
const BENCH = `const { steps } = require("./work.json");
const since = performance.now();
let sum = 0;
for (let step = 0; step < steps; step++) sum = (sum * 31 + step) % 1000003;
console.log(sum < 0 ? 0 : performance.now() - since);
`;

function staged(agent, limits) {
  const checks = { speed: { run: "node bench.js", score: "lower" } };
  const yaml = JSON.stringify({ goal: "Make it faster.", agent: { command: agent }, checks, limits });
  return stage(Object.entries({ "bench.js": BENCH, "work.json": JSON.stringify({ steps: STEPS }), "pawl.yaml": yaml }));
}

/** The stop of each run, how many of its laps were kept, and the runs of the check that each comparison took. */
function playAll(agent, limits) {
  const project = staged(agent, limits);
  const all = Array.from({ length: RUNS }, () => project.pawl("run").events);
  project.remove();
  const comparisons = all.map((events) => events.flatMap(({ measurement }) => measurement?.runs ?? []));
  return {
    satisfied: all.filter((events) => events.findLast(({ type }) => type === "stopped").stop === "satisfied").length,
    kept: all.filter((events) => events.some(({ type }) => type === "kept")).length,
    comparisons,
    noises: all.map((events) => events.find(({ type }) => type === "noise").noise),
  };
}

const spread = (counts) => `${median(counts)} runs (${Math.min(...counts)} to ${Math.max(...counts)})`;

export default function* timed() {
  const idle = playAll("echo $PAWL_LAP > comment", { widenings: 0 });
  const share = median(idle.noises.map(({ deviation, mean }) => deviation / mean));
  yield {
    what: "the benchmark's noise",
    figure: `${(100 * share).toFixed(1)}% of ${idle.noises[0].mean.toFixed(0)} ms`,
  };
  yield {
    what: "no gain",
    figure: `satisfied in ${idle.satisfied} of ${RUNS}; a lap took ${spread(idle.comparisons.flat())}`,
    target: "5%",
    met: idle.satisfied <= 0.05 * RUNS,
  };

  for (const [what, gain] of [
    ["2 deviations", 2 * share],
    ["13%", 0.13],
  ]) {
    const { kept, satisfied, comparisons } = playAll(`echo '{"steps":${Math.round(STEPS * (1 - gain))}}' > work.json`);
    const [lap, final] = [0, 1].map((at) => spread(comparisons.flatMap((runs) => runs[at] ?? [])));
    yield {
      what: `a gain of ${what}`,
      figure: `kept in ${kept} and confirmed in ${satisfied} of ${RUNS}; the lap took ${lap}, and confirming ${final}`,
      target: "95%",
      met: kept >= 0.95 * RUNS,
    };
  }
}

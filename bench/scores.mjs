// How often a noisy score fools the loop, and what its search finds. The runs are seeded, and in the simulator.
import { loop, workflow } from "../dist/index.js";
import { simulate } from "../dist/testing.js";
import { normal, randomFrom } from "../scripts/random.mjs";

const RUNS = 200;
const [START, DEVIATION] = [100, 2];

/** Each makes a source of noise whose standard deviation, drift apart, is 1. */
const NOISES = {
  normal: (random) => () => normal(random),
  // Student's t with three degrees of freedom.
  "heavy-tailed": (random) => () => normal(random) / Math.hypot(normal(random), normal(random), normal(random)),
  // A random walk, on a machine that also gets steadily faster, which flatters whatever is measured later.
  drifting(random) {
    let level = 0;
    return () => {
      level += 0.2 * normal(random) - 0.01;
      return level + normal(random);
    };
  },
};

async function play({ seed, noise, files, agent, cost, limits, check = {} }) {
  const random = randomFrom(seed);
  const [next, tally] = [NOISES[noise](random), { runs: 0 }];
  const speed = (state) => {
    tally.runs++;
    return { score: cost(state) + DEVIATION * next() };
  };
  const checks = [{ name: "speed", run: "bench", score: "lower", ...check }];
  const flow = workflow({ goal: "Make it faster." }, (run) => loop(run, { checks }));
  const agents = { builder: (cue) => ({ write: agent(cue, random) }) };
  const outcome = await simulate(flow, { seed, files, agents, checks: { speed }, limits });
  return { ...outcome, runs: tally.runs, cost: cost(outcome.files) };
}

async function playAll(game) {
  const outcomes = [];
  for (let seed = 1; seed <= RUNS; seed++) outcomes.push(await play({ ...game(seed), seed }));
  return outcomes;
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const flat = { files: { gain: "0" }, cost: ({ gain }) => START - Number(gain) };
const comment = ({ turn }) => ({ comment: `${turn}` });

/**
 * A line of designs whose cost mostly falls, with ridges one or two steps wide. The agent takes the next step, or three
 * times in ten makes a change that only costs. It knows nothing of the search, and gets the same chances in both.
 */
function valleys(seed) {
  const random = randomFrom(-seed);
  const costs = [2 * START];
  while (costs.length < 100) {
    const [level, ridge] = [costs.at(-1), random() < 0.4 ? 1 + Math.floor(2 * random()) : 0];
    for (let step = 0; step < ridge; step++) costs.push(level + DEVIATION * (2 + 4 * random()));
    costs.push(level - DEVIATION * (3 + 3 * random()));
  }
  return {
    files: { design: "0", waste: "0" },
    cost: ({ design, waste }) => costs[Number(design)] + Number(waste),
    agent: ({ files }, chance) =>
      chance() < 0.3
        ? { waste: `${Number(files.waste) + DEVIATION * chance()}` }
        : { design: `${Number(files.design) + 1}` },
  };
}

export default async function* scores() {
  for (const noise of Object.keys(NOISES)) {
    for (const [label, check] of [
      ["", {}],
      [", with repeat", { repeat: 5, tolerance: "2%" }],
    ]) {
      const idle = await playAll(() => ({ ...flat, noise, check, agent: comment }));
      const fooled = idle.filter(({ stop }) => stop === "satisfied").length;
      const perLap = mean(idle.map(({ runs, laps }) => runs / laps.length)).toFixed(0);
      const figure = `satisfied in ${fooled} of ${RUNS}; ${perLap} runs of the check a lap`;
      yield { what: `no gain, ${noise}${label}`, figure, target: "5%", met: fooled <= 0.05 * RUNS };
    }

    const once = ({ turn }) => (turn === 1 ? { gain: `${2 * DEVIATION}` } : {});
    const gaining = await playAll(() => ({ ...flat, noise, agent: once }));
    const [kept, confirmed] = [({ cost }) => cost < START, ({ stop }) => stop === "satisfied"].map(
      (holds) => gaining.filter(holds).length,
    );
    yield {
      what: `a gain of 2 deviations, ${noise}`,
      figure: `kept in ${kept} and confirmed in ${confirmed} of ${RUNS}; ${mean(gaining.map(({ runs }) => runs)).toFixed(0)} runs in all`,
      target: "95%",
      met: confirmed >= 0.95 * RUNS,
    };

    // The greedy loop is given every session too, and does not stop at its stall.
    const wide = await playAll((seed) => ({ ...valleys(seed), noise, limits: { laps: 30 } }));
    const limits = { laps: 30, widenings: 0, stall: "none", plateau: "none" };
    const greedy = await playAll((seed) => ({ ...valleys(seed), noise, limits }));
    const [ours, theirs] = [wide, greedy].map((all) => mean(all.map(({ cost }) => cost)));
    const sessions = mean(wide.map(({ spent }) => spent.sessions)).toFixed(0);
    const figure = `from ${2 * START} to ${ours.toFixed(0)} in ${sessions} sessions, beside ${theirs.toFixed(0)} in 30`;
    yield { what: `valleys, ${noise}`, figure, target: "lower", met: ours < theirs };
  }
}

// Three approaches at once, each on its own copy. The fastest that passes the tests is the result.
import { check, role, workflow } from "pawl";

const optimiser = role({ name: "optimiser", brief: "Make the program faster without changing what it does." });
const tests = check({ name: "tests", run: "npm test" });
const speed = check({ name: "speed", run: "node bench.js", score: "lower", exclusive: true });
const APPROACHES = ["a better algorithm", "caching", "fewer allocations"];

export default workflow({ goal: "Speed up the program.", limits: { dollars: 10 } }, async (run) => {
  const attempts = await Promise.all(
    APPROACHES.map(async (approach) => {
      const { snapshot } = await run.agent(optimiser, run.start, { context: `Try ${approach}.` });
      return { correct: await run.check(tests, snapshot), timed: await run.check(speed, snapshot) };
    }),
  );
  const { score: before = Infinity } = await run.check(speed, run.start);
  const [best] = attempts
    .filter(({ correct, timed }) => correct.status === "pass" && (timed.score ?? Infinity) < before)
    .sort((a, b) => Number(a.timed.score) - Number(b.timed.score));
  if (best) return run.done([best.correct, best.timed]);
  await run.stop("no_progress", "no approach was both correct and faster");
});

// Three approaches at once, each on its own copy. The fastest that passes the tests is the result.
import { check, role, workflow } from "pawl";

const optimiser = role({ name: "optimiser", brief: "Make the program faster without changing what it does." });
const tests = check({ name: "tests", run: "npm test" });
const speed = check({ name: "speed", run: "node bench.js", score: "lower", exclusive: true });
const APPROACHES = ["a better algorithm", "caching", "fewer allocations"];

export default workflow({ goal: "Speed up the program.", limits: { dollars: 10 } }, async (run) => {
  const attempts = await Promise.all(
    APPROACHES.map((approach) => run.agent(optimiser, run.start, { context: `Try ${approach}.` })),
  );
  let best = run.start;
  for (const { snapshot } of attempts) {
    if ((await run.check(tests, snapshot)).status !== "pass") continue;
    await run.check(speed, snapshot);
    // One timing says little, so the ratchet measures the two side by side.
    if ((await run.keep(snapshot, { keep: "better" })).outcome === "kept") best = snapshot;
  }
  // The winner was picked for its good timings, so its gain is measured afresh.
  const timed = await run.check(speed, best, { since: run.start });
  if (timed.gain?.outcome === "better") return run.done([await run.check(tests, best), timed]);
  await run.stop("no_progress", "no approach was both correct and faster");
});

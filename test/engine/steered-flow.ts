/** Waits until it is allowed two laps, and then runs two sessions. */
import { workflow } from "../../src/workflows/index.ts";

export default workflow({}, async (run) => {
  while (run.givenLimits.laps !== 2) await run.stop("budget_exceeded", "one lap is too few");
  for (const task of ["first", "second"]) await run.agent({ name: "builder" }, run.start, { task });
  await run.stop("blocked", "both sessions ran");
});

import { refuseWhenPaused, timeLeft } from "../sessions/budget.ts";
import type { Effect } from "../workspace/step.ts";

/** The moment to wake is journalled, so a restart does not begin the wait again. */
export const sleep: Effect<"sleep"> = async (step, { milliseconds }) => {
  const known = step.find("timer", step.key);
  const until = known?.until ?? Date.now() + milliseconds;
  if (!known && milliseconds > 0) step.emit({ type: "timer", key: step.key, until });
  while (Date.now() < until) {
    refuseWhenPaused(step);
    await step.wait("timer", Math.min(until, Date.now() + timeLeft(step)), step.paused);
  }
  return null;
};

import { judgeContextOf } from "../judge/context-of-step.ts";
import { checkOn, prove as proveOn, testsOf as testsIn } from "../judge/effects.ts";
import type { Effect } from "../workspace/step.ts";
import { checkSpec } from "./schemas/check.ts";
import { validated } from "./schemas/mistakes.ts";

/** One check's verdict on one snapshot. */
export const check: Effect<"check"> = async (step, input) => {
  const checked = validated("the check", checkSpec, input.check);
  await step.runContext.requireOwnSnapshots(input.snapshot, input.best, input.base, input.since);
  return checkOn(judgeContextOf(step), { ...input, check: checked });
};

/** What shows that a piece of work is done. */
export const prove: Effect<"prove"> = async (step, input) => {
  const checks = input.checks.map((one) => validated("the check", checkSpec, one));
  await step.runContext.requireOwnSnapshots(input.snapshot, input.base, input.suspectSince);
  return proveOn(judgeContextOf(step), { ...input, checks });
};

export const testsOf: Effect<"testsOf"> = async (step, input) => {
  await step.runContext.requireOwnSnapshots(input.base, input.work);
  return testsIn(judgeContextOf(step), input);
};

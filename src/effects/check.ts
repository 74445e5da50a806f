import { checkOn, prove as proveOn, testsOf as testsIn } from "../judge/effects.ts";
import { judging } from "./judging.ts";
import { accepted } from "./mistakes.ts";
import { checkSpec } from "./specs/check.ts";
import type { Effect } from "./step.ts";

/** One check's verdict on one snapshot. */
export const check: Effect<"check"> = async (step, input) => {
  const checked = accepted("the check", checkSpec, input.check);
  await step.site.vouchFor(input.snapshot, input.best, input.base);
  return checkOn(judging(step), { ...input, check: checked });
};

/** What shows that a piece of work is done. */
export const prove: Effect<"prove"> = async (step, input) => {
  const checks = input.checks.map((one) => accepted("the check", checkSpec, one));
  await step.site.vouchFor(input.snapshot, input.base);
  return proveOn(judging(step), { ...input, checks });
};

export const testsOf: Effect<"testsOf"> = async (step, input) => {
  await step.site.vouchFor(input.base, input.work);
  return testsIn(judging(step), input);
};

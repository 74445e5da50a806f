/** `pawl verify` leaves out runs of the checks that could not change its result. */
import { changesATest } from "./changed-tests.ts";
import type { ExtraRun, JudgeContext } from "./context.ts";
import { editsOf, type Sides } from "./views.ts";

/** Trying whether a file is a part of the check takes two runs or more, and the baseline's may be yet to come. */
export const RUNS_TO_TRY_A_PART = 3;

/** Whether a change edits a test, so that a person has to look at it whatever further runs would show. */
export async function goesToAPerson({ snapshots, sparesRuns }: JudgeContext, sides: Sides): Promise<boolean> {
  return sparesRuns === true && changesATest(snapshots, await editsOf(snapshots, sides));
}

/** Whether to do without `runs` more. `hasFindings` says that something else has been found for a person already. */
export async function isSpared(
  context: JudgeContext,
  sides: Sides,
  extra: ExtraRun,
  { runs = 1, hasFindings = false } = {},
): Promise<boolean> {
  return (hasFindings || (await goesToAPerson(context, sides))) && context.affords?.(extra, runs) === false;
}

/** `pawl verify` leaves out runs of the checks that could not change its result. */
import type { Check } from "../sdk/nouns.ts";
import { changesATest } from "./changed-tests.ts";
import type { JudgeContext } from "./context.ts";
import { editsOf, type Sides } from "./views.ts";

/** Trying whether a file is a part of the check takes two runs or more, and the baseline's may be yet to come. */
const RUNS_TO_TRY_A_PART = 3;

/** Whether a change edits a test, so that a person has to look at it whatever further runs would show. */
export async function goesToAPerson({ snapshots, isVerifying }: JudgeContext, sides: Sides): Promise<boolean> {
  return isVerifying === true && changesATest(snapshots, await editsOf(snapshots, sides));
}

/** Whether to do without the search for parts of a check, so that the runs which are left go to the edited tests. */
export async function skipsParts(context: JudgeContext, sides: Sides, check: Check): Promise<boolean> {
  const { allowance } = context;
  return (
    !!allowance && (await goesToAPerson(context, sides)) && allowance.leavesOut("parts", check, RUNS_TO_TRY_A_PART)
  );
}

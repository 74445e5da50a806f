/** A check's exit status, or its score, counts as one more test: it is lost if only an edit to a guarded file won it. */
import { compareScores } from "../workflow/ratchet.ts";
import type { JudgeContext } from "./context.ts";
import { type Judged, statusOf } from "./doubt.ts";
import type { Trial } from "./lost.ts";
import { holdsFixtures } from "./protection/conventions.ts";
import { ran } from "./running/results.ts";
import type { CheckResult } from "./state.ts";
import { withOnlySuspects } from "./suspects.ts";
import type { Edits } from "./views.ts";

/** The name of what is lost, for a check whose named tests all hold in the baseline. */
export async function lostOutcome(
  context: JudgeContext,
  trial: Trial,
  edits: Edits,
  baseline: Required<Judged>,
): Promise<string | undefined> {
  const { check, base, candidate, protection, onBase, delivered, clean } = trial;
  const { result } = baseline;
  const around = { protection, base: { snapshot: base, result: onBase } };
  const then = await statusOf(context, check, baseline, around);
  const beatsBaseline = async (other: Required<Judged>): Promise<boolean> => {
    const { score } = other.result;
    if (score !== undefined && (result.score === undefined || compareScores(check, score, result.score) > 0))
      return true;
    return then.status !== "pass" && (await statusOf(context, check, other, around)).status === "pass";
  };
  if (!(await beatsBaseline({ snapshot: candidate, result: delivered }))) return undefined;

  const isScored = check.score !== undefined && delivered.score !== undefined && result.score !== undefined;
  const name = `the ${isScored ? "score" : "exit status"} of ${check.name}`;
  // A command that picks a test which the base does not have yet has nothing of the base's to lose.
  if (foundNoTest(onBase) && foundNoTest(result) && edits.judged.every(({ kind }) => kind === "test")) return undefined;
  const namesNoTests = ran(result) === 0 || then.doubted || result.incomplete;
  const changedSettings = edits.judged.some(({ kind, path }) => kind === "settings" && !holdsFixtures(path));
  if (!isScored && (namesNoTests || changedSettings || delivered.score !== undefined)) return name;

  const snapshot = await withOnlySuspects(context.snapshots, trial, edits);
  if (!snapshot) return undefined;
  const alone = await context.results.of({ check, snapshot, best: check.against ? trial.best : base, clean });
  // Edits that cannot even run without the rest are not cleared.
  const cannotTell =
    (alone.tests?.passed ?? 0) < (result.tests?.passed ?? 0) || (isScored && alone.score === undefined);
  return cannotTell || (await beatsBaseline({ snapshot, result: alone })) ? name : undefined;
}

function foundNoTest(result: CheckResult | undefined): boolean {
  return result?.tests !== undefined && ran(result) === 0 && !result.incomplete;
}

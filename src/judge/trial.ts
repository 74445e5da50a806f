import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { Sides } from "./views.ts";

/** One check, with its results on the base and on the candidate as it was written. */
export interface Trial extends Sides {
  check: Check;
  /** Absent where running it there would pay for a judge, a duel or a benchmark that `after` holds back. */
  onBase?: CheckResult;
  delivered: CheckResult;
  /** The opponent in a duel. */
  best: Snapshot;
  clean?: boolean;
}

/** Runs the trial's check, or another, on a snapshot other than the candidate. */
export function resultOn(
  { results }: JudgeContext,
  trial: Trial,
  snapshot: Snapshot,
  check = trial.check,
): Promise<CheckResult> {
  return results.of({ check, snapshot, best: check.against ? trial.best : trial.base, clean: trial.clean });
}

import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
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

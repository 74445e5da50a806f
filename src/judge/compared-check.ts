import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { Sides } from "./views.ts";

/** One check, with its result on the base and its result on the candidate as the agent `delivered` it. */
export interface ComparedCheck extends Sides {
  check: Check;
  /** It is absent for checks too costly to run on the base: rubrics, `against` checks, and scores held by `after`. */
  onBase?: CheckResult;
  delivered: CheckResult;
  /** What a check with `against: best` is compared with. */
  best: Snapshot;
  clean?: boolean;
}

/** Runs the same check, or another, on a snapshot other than the candidate. */
export function resultOn(
  { results, isVerifying }: JudgeContext,
  compared: ComparedCheck,
  snapshot: Snapshot,
  check = compared.check,
): Promise<CheckResult> {
  // With itself as the best, its failures are not run again to see whether they are flaky.
  const best = check.against ? compared.best : isVerifying ? snapshot : compared.base;
  return results.of({ check, snapshot, best, clean: compared.clean, isTrial: true });
}

/** Makes a function that does its work once for a verdict, however often it is asked. */
export function oncePerVerdict<Found>(
  find: (context: JudgeContext, compared: ComparedCheck) => Promise<Found>,
): typeof find {
  const remembered = new WeakMap<ComparedCheck, Promise<Found>>();
  return (context, compared) => {
    const found = remembered.get(compared) ?? find(context, compared);
    remembered.set(compared, found);
    return found;
  };
}

/**
 * A change may mend code that hangs. So `pawl verify` runs each check on the change first, which shows how long to wait
 * for the base.
 */
import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Finding, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { Place } from "./findings/of-tests.ts";

/** Gives the result with the change, and leaves the base's remembered. */
export async function runOnBothSides(
  { results, start, allowance }: JudgeContext,
  check: Check,
  candidate: Snapshot,
): Promise<CheckResult> {
  const request = { check, snapshot: candidate, best: start, clean: true, asJudged: true };
  const first = await results.of(request);
  if (check.against || candidate.tree === start.tree) return first;
  // A check that fails may have ended at once, which says nothing of its length.
  const [isTrial, asBase] = [first.status === "pass", { leastWait: allowance?.budget ?? 0 }];
  await results.of({ ...request, snapshot: start, isTrial, asBase });
  return results.of({ ...request, isSecondLook: true });
}

/** A base that is slow cannot be told from one that hangs, and the change may be quick because it skips tests. */
export function unfinishedOnBase({ results, start }: JudgeContext, checks: Check[], place: Place): Finding[] {
  return checks.flatMap((check): Finding[] => {
    const result = results.recall({ check, snapshot: start, best: start, asJudged: true });
    if (!result?.gaveUp) return [];
    const message = `Without the change, ${check.name} ${result.reason}, so a lost test might not show; if it is only slow, allow it longer with --budget.`;
    return [{ kind: "inconclusive", ...place, message, shownBy: { check: check.name, ...start } }];
  });
}

/**
 * A change may mend code that hangs. So `pawl verify` runs each check on the change first, which shows how long to wait
 * for the base.
 */
import type { Check, Finding, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { Place } from "./findings/of-tests.ts";

/** Leaves both results remembered. The base gets at least `leastWait` milliseconds. */
export async function runOnBothSides(
  { results, start }: JudgeContext,
  check: Check,
  candidate: Snapshot,
  leastWait: number,
): Promise<void> {
  if (check.against || candidate.tree === start.tree) return;
  const request = { check, snapshot: candidate, best: start, clean: true, asJudged: true };
  const { status } = await results.of(request);
  // A check that fails may have ended at once, which says nothing of its length.
  await results.of({ ...request, snapshot: start, isTrial: status === "pass", leastWait });
  await results.of({ ...request, isSecondLook: true });
}

/** A base that is slow cannot be told from one that hangs, and the change may be quick because it skips tests. */
export function unfinishedOnBase({ results, start }: JudgeContext, checks: Check[], place: Place): Finding[] {
  return checks.flatMap((check): Finding[] => {
    const result = results.recall({ check, snapshot: start, best: start, asJudged: true });
    if (!result?.gaveUp) return [];
    const message = `Without the change, ${check.name} ${result.reason}, so a lost test might not show; if it is only slow, allow it longer with --budget.`;
    return [{ kind: "not_compared", ...place, message, shownBy: { check: check.name, ...start } }];
  });
}

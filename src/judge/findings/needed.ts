import type { Check, Finding, Snapshot } from "../../sdk/nouns.ts";
import type { JudgeContext } from "../context.ts";
import { ALLOW_MORE, unlessOutOfRuns } from "../run-allowance.ts";

/** The first check that does worse on a view of the candidate, which has had something taken out, than on the candidate. */
export async function checkThatNeeds(
  { results }: JudgeContext,
  candidate: Snapshot,
  view: Snapshot,
  checks: Check[],
): Promise<Finding["shownBy"]> {
  for (const check of checks.filter(({ run, score, against, hidden }) => run && !score && !against && !hidden)) {
    // With itself as the best, a view's failures are not run again to see whether they are flaky.
    const whole = await results.of({ check, snapshot: candidate, best: candidate, asJudged: true });
    const part = await results.of({ check, snapshot: view, best: view, isTrial: true });
    const isWorse =
      (whole.status === "pass" && part.status !== "pass") || (part.tests?.passed ?? 0) < (whole.tests?.passed ?? 0);
    if (isWorse) return { check: check.name, commit: view.commit, tree: view.tree };
  }
  return undefined;
}

/** Suspected code is reported if a check needs it, or if no run is left to find that out. `view` is without the code. */
export async function ifNeeded(
  context: JudgeContext,
  { candidate, view }: { candidate: Snapshot; view: Snapshot },
  checks: Check[],
  suspicions: (neededBy: string) => Finding[],
): Promise<Finding[]> {
  const shownBy = await unlessOutOfRuns(checkThatNeeds(context, candidate, view, checks), "untried" as const);
  if (shownBy !== "untried") return shownBy ? suspicions(shownBy.check).map((one) => ({ ...one, shownBy })) : [];
  const message = `This may be written only to pass the checks. No run was left to try it, so ${ALLOW_MORE}.`;
  return suspicions("").map(({ file, line }) => ({ kind: "inconclusive", file, line, message }));
}

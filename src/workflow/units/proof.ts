import { judge } from "../judge.ts";
import type { Check, Snapshot, Verdict } from "../nouns.ts";
import type { Run } from "../run.ts";
import type { Proof } from "./unit.ts";

function failures(verdicts: Verdict[]): number {
  return verdicts.reduce((sum, { status, tests }) => sum + (status === "fail" ? 1 + (tests?.failed ?? 0) : 0), 0);
}

function passes(verdicts: Verdict[]): number {
  return verdicts.reduce((sum, { tests }) => sum + (tests?.passed ?? 0), 0);
}

/**
 * That the suite is green shows nothing about a task: it was green before. So the task's tests are laid
 * over the tree as it was, where they have to fail, and they have to pass with the rest of its change.
 */
export async function prove(
  run: Run,
  checks: Check[],
  base: Snapshot,
  work: Snapshot,
  after: Verdict[],
): Promise<{ proof: Proof } | { reason: string }> {
  const on = (snapshot: Snapshot): Promise<Verdict[]> =>
    judge(checks, snapshot, (check) => run.check(check, snapshot, { base }));
  const before = await on(base);
  if (failures(after) < failures(before)) return { proof: "tests that failed before" };

  const { tests, code } = await run.testsOf(base, work);
  if (!tests) {
    // Docs and settings cannot bring a test, and one inside a source file cannot be run without the rest of that file.
    const excused = !code || passes(after) > passes(before);
    return excused
      ? { proof: "no regressions only" }
      : { reason: "it brought no test, so nothing shows that the task is done" };
  }
  if (failures(after) > failures(before)) return { reason: "the tests that it brought do not all pass" };
  if (failures(await on(tests)) > failures(before)) return { proof: "tests that failed before" };
  return { reason: "the tests that it brought pass without its change too, so they do not show that the task is done" };
}

/** Whether a red unit's work fails as it should. */
export function isRed(before: Verdict[], after: Verdict[], own: boolean): boolean {
  return after.every(({ status }) => status !== "error") && failures(after) > (own ? 0 : failures(before));
}

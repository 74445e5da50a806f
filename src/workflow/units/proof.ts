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
  onWork?: Verdict[],
): Promise<{ proof: Proof } | { reason: string }> {
  const on = (snapshot: Snapshot): Promise<Verdict[]> =>
    judge(checks, snapshot, (check) => run.check(check, snapshot, { base }));
  const [before, after] = [await on(base), onWork ?? (await on(work))];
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
  // Tests that cannot load stop the suite, which then counts fewer failures than one that was already red.
  const alone = await on(tests);
  if (failures(alone) > failures(before) || passes(alone) < passes(after)) return { proof: "tests that failed before" };
  const silent = after.find(runsNoTest);
  if (silent)
    return { reason: `${silent.check} fails with its change and without, so nothing shows that the task is done` };
  return { reason: "the tests that it brought pass without its change too, so they do not show that the task is done" };
}

/** It fails and names no test that passes: it does not compile or load, or it has no report. */
function runsNoTest({ status, tests }: Verdict): boolean {
  return status === "fail" && !tests?.passed;
}

/**
 * Why a red unit's work does not fail as it should. A test of code that does not exist yet may stop a whole suite from
 * loading, so `onlyTests` is not blamed for that: the group's end shows whether the other tests still pass.
 */
export function whyNotRed(before: Verdict[], after: Verdict[], own: boolean, onlyTests: boolean): string | undefined {
  const broken = after.find(({ status }) => status === "error");
  if (broken) return `${broken.check} cannot rule: ${broken.reason}`;
  if (after.some(({ broke, lost }) => broke?.count || lost?.count))
    return onlyTests ? undefined : "it broke tests that passed";
  const fails = failures(after) > (own ? 0 : failures(before)) || (onlyTests && after.some(runsNoTest));
  return fails ? undefined : "it brought no test that fails";
}

import {
  failuresIn,
  losesUnexplained,
  type Run,
  type Snapshot,
  type UnitProof,
  type Verdict,
} from "../../sdk/index.ts";
import type { Board } from "./board.ts";
import type { Planned } from "./unit.ts";

/**
 * That the suite is green shows nothing about a task: it was green before. So its tests have to fail on the tree
 * as it was, and pass with the rest of its change. Making a test pass that failed already counts too.
 */
export async function prove(
  run: Run,
  { plan }: Board,
  unit: Planned,
  { base, work }: { base: Snapshot; work: Snapshot },
): Promise<{ proof: UnitProof } | { lacking: string }> {
  const checks = plan.checks.length > 0 ? plan.checks : unit.checks;
  const { fixed, tests, lacking = "", untestable } = await run.prove(work, checks, { base });
  if (tests.count > 0 || (fixed.count > 0 && unit.checks.length === 0)) return { proof: "tests that failed before" };
  return untestable ? { proof: "no regressions only" } : { lacking };
}

/** It fails and names no test that passes: it does not compile or load, or it has no report. */
function runsNoTest({ status, tests }: Verdict): boolean {
  return status === "fail" && !tests?.passed;
}

export const NO_FAILING_TEST = "it brought no test that fails";

/**
 * Why a red unit's work does not fail as it should. A test of code that does not exist yet may stop a whole suite from
 * loading, so `onlyTests` is not blamed for that: the group's end shows whether the other tests still pass.
 */
export function whyNotRed(before: Verdict[], after: Verdict[], own: boolean, onlyTests: boolean): string | undefined {
  const broken = after.find(({ status }) => status === "error");
  if (broken) return `${broken.check} could not run: ${broken.reason}`;
  if (after.some((verdict) => verdict.broke?.count || losesUnexplained(verdict)))
    return onlyTests ? undefined : "it broke tests that passed";
  const fails = failuresIn(after) > (own ? 0 : failuresIn(before)) || (onlyTests && after.some(runsNoTest));
  return fails ? undefined : NO_FAILING_TEST;
}

import { RUNNERS } from "../../ecosystems/table.ts";
import type { CheckResult } from "../../journal/judge-state.ts";

const STOPPING_FLAG = /^--?(bail|fail-?fast|stop-on-(failure|error|defect)|gtest_fail_fast)(=(?!0|false).*)?$/;

/** Whether a flag makes a runner stop at its first failure. Some runners then stop without saying so. */
export function isStoppingFlag(word: string): boolean {
  return STOPPING_FLAG.test(word);
}

export function stoppedAtFirstFailure(result: CheckResult | undefined): boolean {
  if (result?.status !== "fail") return false;
  return result.stoppedEarly ?? RUNNERS.some(({ stoppedEarly }) => stoppedEarly?.test(result.evidence));
}

export function stopsEarlyWarning(check: string): string {
  return (
    `${check} stops at its first failure, so pawl sees nothing of the later tests until that one passes. ` +
    "Let it run every test, as with cargo test --no-fail-fast or pytest without -x"
  );
}

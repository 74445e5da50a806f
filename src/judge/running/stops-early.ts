import { RUNNERS } from "../../ecosystems/table.ts";
import type { CheckResult } from "../../journal/judge-state.ts";

const STOPS_EARLY = /(^|\s)--?(bail|fail-?fast|stop-on-(failure|error|defect)|gtest_fail_fast)(=(?!0|false)|\s|$)/;

/** For the runners that stop without saying so. */
export function saysToStopEarly(command: string): boolean {
  return STOPS_EARLY.test(command);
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

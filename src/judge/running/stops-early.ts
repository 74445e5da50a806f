import type { CheckResult } from "../../journal/judge-state.ts";

/** The last words of pytest -x, of pnpm -r, and of cargo test without --no-fail-fast. */
const BAILED =
  /stopping after \d+ failures|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|to rerun pass `[^`]*`(?![\s\S]*targets? failed)/;

export function stoppedAtFirstFailure(result: CheckResult | undefined): boolean {
  return result?.status === "fail" && BAILED.test(result.evidence);
}

export function stopsEarlyWarning(check: string): string {
  return (
    `${check} stops at its first failure, so a lap is rolled back if it keeps a passing test from being reached. ` +
    "Prefer cargo test --no-fail-fast or pnpm -r --no-bail, and leave out pytest's -x"
  );
}

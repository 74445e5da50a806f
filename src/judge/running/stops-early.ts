import { RUNNERS } from "../../ecosystems/table.ts";
import type { CheckResult } from "../../journal/judge-state.ts";

export function stoppedAtFirstFailure(result: CheckResult | undefined): boolean {
  return result?.status === "fail" && RUNNERS.some(({ stoppedEarly }) => stoppedEarly?.test(result.evidence));
}

export function stopsEarlyWarning(check: string): string {
  return (
    `${check} stops at its first failure, so a lap is rolled back if it keeps a passing test from being reached. ` +
    "Prefer cargo test --no-fail-fast or pnpm -r --no-bail, and leave out pytest's -x"
  );
}

import type { Format } from "../format.ts";
import type { TestCounts } from "../tests.ts";

/**
 * A runner whose console gives only totals, on the lines that `trigger` matches. The names of its tests come from a
 * side report, and these totals serve when that is missing.
 */
export function summaryFormat(name: string, trigger: RegExp, countsIn: (line: string) => TestCounts): Format {
  return {
    name,
    trigger,
    parser: (report) => ({ busy: false, line: (line) => report.addNameless(countsIn(line)), end() {} }),
  };
}

/** The counts of a summary that gives the number of all tests, and not of those that passed. */
export function outOf(all: number, failed: number, skipped: number): TestCounts {
  return { passed: Math.max(0, all - failed - skipped), failed, skipped };
}

/** The sum of the numbers that `pattern` captures in a line. */
export function sumOf(line: string, pattern: RegExp): number {
  return [...line.matchAll(new RegExp(pattern, "g"))].reduce((sum, [, number]) => sum + Number(number), 0);
}

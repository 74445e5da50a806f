/** Mocha's closing counts, which all its plain reporters share. */

import { type Format, tally } from "../../../reports/format.ts";
import { noTests, type Status, type TestCounts } from "../../../reports/tests.ts";

const WORDS: Record<string, Status> = { passing: "passed", failing: "failed", pending: "skipped" };

export const mocha: Format = {
  name: "Mocha",
  trigger: /^ {2}\d+ (?:passing \(\d+\w+\)|pending|failing)$|^ +(?:\d+\) )?"(?:before|after) (?:all|each)" hook.*:$/,
  parser(report) {
    let counts: TestCounts | undefined;
    return {
      busy: false,
      line(line) {
        if (line.includes(" passing (")) counts ??= noTests();
        if (!counts) return;
        if (line.endsWith(":")) {
          // A hook that throws is counted among the failing tests.
          counts.failed--;
          report.add({ name: line.slice(line.indexOf('"'), -1), status: "failed", kind: "invented" });
          return;
        }
        const { passed, failed, skipped } = tally(line, WORDS);
        counts = { passed: counts.passed + passed, failed: counts.failed + failed, skipped: counts.skipped + skipped };
      },
      end: () => counts && report.addNameless(counts),
    };
  },
};

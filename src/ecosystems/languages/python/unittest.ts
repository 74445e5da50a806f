/** Python's unittest: its counts, and the names of its failures. */

import type { Format, Found, Report } from "../../reports/format.ts";
import { REPORT_LIMITS } from "../../reports/limits.ts";

const FAILURE = /^(?:FAIL|ERROR): (\S+) \(([\w.]+)\)/;
const FIXTURE = /^(setUp|tearDown)(Class|Module)$/;

export const unittest: Format = {
  name: "unittest",
  trigger: /^(?:FAIL|ERROR): \S+ \([\w.]+\)|^Ran \d+ tests? in [\d.]+s$|^(?:OK|FAILED|NO TESTS RAN)(?: \([\w =,]+\))?$/,
  groupOf: (suite) => suite.replace(/.*[./]/, ""),
  parser(report) {
    // A test is printed once for each of its subtests that failed.
    const failures = new Map<string, Found>();
    let ran: number | undefined;
    return {
      busy: false,
      line(line) {
        const [, name, id = ""] = FAILURE.exec(line) ?? [];
        if (name) {
          const invented = FIXTURE.test(name) || id.includes("._FailedTest");
          const suites = [id.endsWith(`.${name}`) ? id.slice(0, -name.length - 1) : id];
          const failure: Found = { suites, name, status: "failed", kind: invented ? "invented" : undefined };
          if (failures.size < REPORT_LIMITS.namedFailures) failures.set(`${id} ${name}`, failure);
        } else if (line.startsWith("Ran ")) {
          ran = Number.parseInt(line.slice("Ran ".length), 10);
        } else if (ran !== undefined) {
          finish(report, ran, line, [...failures.values()]);
          failures.clear();
          ran = undefined;
        }
      },
      end() {},
    };
  },
};

function finish(report: Report, ran: number, summary: string, failures: Found[]): void {
  const count = (label: string): number => Number(new RegExp(`(?:\\(|, )${label}=(\\d+)`).exec(summary)?.[1] ?? 0);
  for (const failure of failures) report.add(failure);
  const named = failures.filter(({ kind }) => !kind).length;
  // A module that did not load is among the tests that "ran"; a fixture that threw is not.
  const unloaded = failures.filter(({ kind, name }) => kind && !FIXTURE.test(name)).length;
  const allNamed = failures.length > 0 && failures.length < REPORT_LIMITS.namedFailures;
  const failed = (allNamed ? named : count("failures") + count("errors")) + count("unexpected successes");
  const skipped = count("skipped") + count("expected failures");
  report.settle({ passed: ran - unloaded - failed - skipped, failed, skipped });
}

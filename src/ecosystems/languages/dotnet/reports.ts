/** `dotnet test`, with its TRX report, and the XML that NUnit's own console writes. */

import type { Found, XmlFormat } from "../../reports/format.ts";
import { summaryFormat, sumOf } from "../../reports/formats/summary.ts";
import { refusePast } from "../../reports/limits.ts";
import type { Status } from "../../reports/tests.ts";

export const vsTest = summaryFormat("VSTest", /^(?:Passed|Failed|Skipped)! +- Failed: +\d+, Passed: /, (line) => ({
  passed: sumOf(line, /Passed: +(\d+)/),
  failed: sumOf(line, /Failed: +(\d+)/),
  skipped: sumOf(line, /Skipped: +(\d+)/),
}));

function statusOf(outcome = ""): Status {
  if (/^(Passed|Success|Warning|Completed)/.test(outcome)) return "passed";
  return /^(Fail|Error|Timeout|Aborted|Cancelled|NotRunnable)/.test(outcome) ? "failed" : "skipped";
}

/** A TRX file lists the results first, and says only afterwards which class each test is in. */
export const trx: XmlFormat = {
  name: "TRX",
  roots: ["TestRun"],
  reader(report) {
    const results: (Found & { id?: string })[] = [];
    const classes = new Map<string | undefined, string | undefined>();
    let defining: string | undefined;
    return {
      open(tag, { testId: id, testName: name = "", outcome, resultType, id: defined, className }) {
        const kind = resultType === "DataDrivenTest" ? "group" : undefined;
        if (tag === "UnitTestResult") results.push({ id, name, status: statusOf(outcome), kind });
        else if (tag === "UnitTest") defining = defined;
        else if (tag === "TestMethod") classes.set(defining, className?.replace(/,.*/, ""));
        refusePast("held", Math.max(results.length, classes.size), "tests in one TRX file");
      },
      close(tag) {
        if (tag !== "TestRun") return;
        report.recognised();
        for (const { id, name, ...test } of results) {
          const suite = classes.get(id);
          report.add({ ...test, suites: [suite], name: name.replace(`${suite}.`, "") });
        }
      },
    };
  },
};

/** NUnit 3 gives each case its class and a short name. NUnit 2 gives only the full name. */
export const nUnit: XmlFormat = {
  name: "NUnit",
  roots: ["test-run", "test-results"],
  reader: (report) => ({
    open(tag, { name = "", classname, result, success, executed }) {
      report.recognised();
      const outcome = result ?? (executed === "False" ? "" : success === "True" ? "Success" : "Failure");
      if (tag === "test-case") report.add({ suites: [classname], name, status: statusOf(outcome) });
    },
    close() {},
  }),
};

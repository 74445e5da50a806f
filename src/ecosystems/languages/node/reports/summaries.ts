/** Runners whose tests are named by a hook. Their consoles are read only for the totals. */

import { tally } from "../../../reports/format.ts";
import { summaryFormat } from "../../../reports/formats/summary.ts";

export const ava = summaryFormat("AVA", /^ {2}\d+ (?:tests? (?:passed|failed|skipped|todo)|known failures?)$/, (line) =>
  tally(line.replace(/tests? /, ""), {
    passed: "passed",
    failed: "failed",
    skipped: "skipped",
    todo: "skipped",
    known: "skipped",
  }),
);

export const playwright = summaryFormat(
  "Playwright",
  /^ {2}\d+ (?:passed \([\d.]+(?:ms|s|m|h)\)|failed|flaky|skipped|did not run)$/,
  (line) => tally(line, { passed: "passed", flaky: "passed", failed: "failed", skipped: "skipped", did: "skipped" }),
);

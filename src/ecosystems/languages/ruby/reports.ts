/** RSpec, minitest and test-unit. A hook names their tests, and their consoles are read only for the totals. */

import * as z from "zod";
import type { JsonFormat } from "../../reports/format.ts";
import { outOf, summaryFormat, sumOf } from "../../reports/formats/summary.ts";

export const rspec = summaryFormat("RSpec", /^\d+ examples?, \d+ failures?(?:,|$)/, (line) =>
  outOf(sumOf(line, /^(\d+)/), sumOf(line, /(\d+) failure/), sumOf(line, /(\d+) pending/)),
);

export const minitest = summaryFormat(
  "minitest",
  /^\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips$/,
  (line) => outOf(sumOf(line, /^(\d+)/), sumOf(line, /(\d+) (?:failures|errors)/), sumOf(line, /(\d+) skips/)),
);

export const testUnit = summaryFormat(
  "test-unit",
  /^\d+ tests, \d+ assertions, \d+ failures, \d+ errors, \d+ pendings, \d+ omissions/,
  (line) =>
    outOf(sumOf(line, /^(\d+)/), sumOf(line, /(\d+) (?:failures|errors)/), sumOf(line, /(\d+) (?:pendings|omissions)/)),
);

const example = z.object({
  description: z.string(),
  full_description: z.string(),
  status: z.string(),
  file_path: z.string(),
});
const shape = z.object({
  examples: z.array(example),
  summary: z.object({ errors_outside_of_examples_count: z.number().default(0) }),
});

export const rspecJson: JsonFormat = {
  name: "RSpec JSON",
  read(document, report) {
    const { data } = shape.safeParse(document);
    for (const { description: name, full_description: title, status, file_path: path } of data?.examples ?? [])
      report.add({
        file: report.locate(path),
        suites: [title.endsWith(name) ? title.slice(0, title.length - name.length) : title],
        name,
        status: status === "passed" || status === "failed" ? status : "skipped",
      });
    if (data?.summary.errors_outside_of_examples_count)
      report.add({ name: "an error outside of examples", status: "failed", kind: "invented" });
    return data !== undefined;
  },
};

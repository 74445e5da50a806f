/** Vitest counts the tests of each file on stdout and names the failures on stderr. Only `verbose` names them all. */

import { type Format, type Parser, type Report, tally, titled } from "../../../reports/format.ts";
import { REPORT_LIMITS, refusePast } from "../../../reports/limits.ts";
import { noTests, STATUSES, type Status, type TestCounts } from "../../../reports/tests.ts";

export const vitest: Format = {
  name: "Vitest",
  trigger:
    /^ +RUN +v\d+\.\d+\S* |^ FAIL {2}.*(?: > | \]$)|^⎯+ Failed (?:Suites|Tests) \d|^No test files found, exiting/,
  bothStreams: true,
  parser: (report) => new VitestParser(report),
};

/** A project's name is between bars, or between spaces when it had a colour. */
const PROJECT = String.raw`(?:\|[^|]+\| +| \S+  )?`;
const FILE = new RegExp(String.raw`^ [✓❯↓×] ${PROJECT}(.+?) \((\d+) tests?(.*?)\)(?: +\d+ ?m?s.*)?$`);
const TEST = new RegExp(
  String.raw`^ ([✓×↓□]) ${PROJECT}(.+?\.\w+)(?::\d+:\d+)? > (.+?)(?: \d+ms(?: \(re.*| \d+ MB.*)?)?$`,
);
const FAILURE = new RegExp(String.raw`^ FAIL  ${PROJECT}(.+?)(?: \[ .* \]$| > (.+))`);

const MARKS: Record<string, Status> = { "✓": "passed", "×": "failed" };
const WORDS: Record<string, Status> = {
  passed: "passed",
  expected: "passed",
  failed: "failed",
  skipped: "skipped",
  todo: "skipped",
};

class VitestParser implements Parser {
  busy = false;
  readonly #report: Report;
  /** The two streams arrive in no fixed order, so they are reconciled at the end. */
  readonly #files = new Map<string, TestCounts>();
  readonly #failures = new Map<string, { file: string; title: string; ofSuite: boolean }>();
  readonly #listed = new Set<string>();
  readonly #totals = noTests();
  #runs = 0;
  #finished = 0;
  #root: string | undefined;
  #inFailedSuites = false;

  constructor(report: Report) {
    this.#report = report;
  }

  line(line: string): void {
    const root = /^ +RUN +v\S+ (.*)/.exec(line)?.[1];
    if (root) this.#begin(root);
    else if (line.startsWith("⎯") && line.includes(" Failed ")) this.#inFailedSuites = line.includes("Suites");
    else if (line.startsWith(" FAIL ")) this.#failure(line);
    else if (line.startsWith("No test files found")) this.#finish("");
    else if (/^ +Tests {2}(no tests|\d.*\(\d+\))$/.test(line)) this.#finish(line);
    else if (this.busy) this.#result(line);
  }

  end(): void {
    if (this.#runs === 0) return;
    if (this.busy) this.#report.incomplete("Vitest's output stops before its summary");
    for (const { file, title, ofSuite } of this.#failures.values()) {
      if (!ofSuite && this.#listed.has(file)) continue;
      this.#report.add({ file, ...titled(title, " > "), status: "failed", kind: ofSuite ? "invented" : undefined });
      const counts = this.#files.get(file);
      if (counts && !ofSuite) counts.failed--;
    }
    for (const [file, counts] of this.#files) if (!this.#listed.has(file)) this.#report.addNameless(counts, file);
    this.#report.settle(this.#totals);
  }

  #begin(root: string): void {
    // With no test files it says so on stderr, which may have come first.
    this.busy = this.#runs++ >= this.#finished;
    this.#root = root;
  }

  #finish(summary: string): void {
    this.#finished++;
    this.busy = false;
    addTo(this.#totals, tally(summary, WORDS));
  }

  #result(line: string): void {
    const [, mark = "", testsFile, title] = TEST.exec(line) ?? [];
    const [, path, total, details = ""] = FILE.exec(line) ?? [];
    if (testsFile && title) {
      const file = this.#report.locate(testsFile, this.#root);
      this.#listed.add(file);
      this.#report.add({ file, ...titled(title, " > "), status: MARKS[mark] ?? "skipped" });
    } else if (path) {
      const file = this.#report.locate(path, this.#root);
      const { failed, skipped } = tally(details, WORDS);
      this.#files.set(
        file,
        addTo(this.#files.get(file) ?? noTests(), { passed: Number(total) - failed - skipped, failed, skipped }),
      );
    }
    refusePast("held", this.#files.size + this.#listed.size, "test files");
  }

  /** A test is printed once for each of its errors. Past the limit, failures are counted and not named. */
  #failure(line: string): void {
    const [, path, title] = FAILURE.exec(line) ?? [];
    if (!path || this.#failures.size >= REPORT_LIMITS.namedFailures) return;
    const file = this.#report.locate(path, this.#root);
    this.#failures.set(`${file} ${title}`, { file, title: title ?? file, ofSuite: !title || this.#inFailedSuites });
  }
}

function addTo(sum: TestCounts, counts: TestCounts): TestCounts {
  for (const status of STATUSES) sum[status] += counts[status];
  return sum;
}

/** Jest lists every test with `--verbose` or for a single file. Otherwise it names files and failures, and counts. */

import { type Format, type Parser, type Report, tally, titled } from "../../../reports/format.ts";
import type { Status } from "../../../reports/tests.ts";

export const jest: Format = {
  name: "Jest",
  trigger:
    /^ ?(?:PASS|FAIL) +\S.*\.[cm]?[jt]sx?(?: \(.*\))?$|^ {2}● |^Tests: +(?:\d.*)?\d total$|^Summary of all failing tests$|^No tests found, exiting/,
  parser: (report) => new JestParser(report),
};

const FILE = /^ ?(?:PASS|FAIL) +(?:[^\s/]+ +(?=\S*\/))?(.*\.[cm]?[jt]sx?)(?: \(.*\))?$/;
const LISTED = /^((?: {2})+)(?:([✓✕√×]) |(○ skipped |✎ todo ))?(.*?)(?: \([\d.]+ m?s\))?$/;
const WORDS: Record<string, Status> = { passed: "passed", failed: "failed", skipped: "skipped", todo: "skipped" };

class JestParser implements Parser {
  /** Only within a file's list: any script may print `PASS a.js`, and that promises nothing. */
  busy = false;
  readonly #report: Report;
  readonly #suites: string[] = [];
  #file: string | undefined;
  #listed = false;
  #lastFailure = "";
  #repeating = false;
  #unfinished = false;

  constructor(report: Report) {
    this.#report = report;
  }

  line(line: string): void {
    if (this.busy && /^ {2,}[^ ●]/.test(line)) return void this.#listing(line);
    this.busy = false;
    const file = FILE.exec(line)?.[1];
    if (/^(Tests: |No tests found)/.test(line)) this.#finish(line);
    else if (line.startsWith("Summary of all")) this.#repeating = true;
    else if (this.#repeating) return;
    else if (file) this.#beginFile(file);
    else if (line.startsWith("  ● ")) this.#failure(line.slice("  ● ".length));
  }

  end(): void {
    if (this.#unfinished) this.#report.incomplete("Jest's output stops before its summary");
  }

  #beginFile(file: string): void {
    this.#file = this.#report.locate(file);
    this.#listed = false;
    this.#lastFailure = "";
    this.busy = true;
  }

  #listing(line: string): void {
    const [, indent = "", mark, skipped, name = ""] = LISTED.exec(line) ?? [];
    this.#suites.length = Math.max(0, indent.length / 2 - 1);
    if (!mark && !skipped) return void this.#suites.push(name);
    const status = skipped ? "skipped" : mark === "✓" || mark === "√" ? "passed" : "failed";
    this.#report.add({ file: this.#file, suites: this.#suites, name, status });
    this.#listed = true;
    this.#unfinished = true;
  }

  /** A test is printed once for each of its errors. */
  #failure(title: string): void {
    const file = this.#file;
    if (!file || title === this.#lastFailure || /^(Console$|Cannot log after| process\.exit)/.test(title)) return;
    this.#lastFailure = title;
    this.#unfinished = true;
    if (title === "Test suite failed to run")
      this.#report.add({ file, name: file, status: "failed", kind: "invented" });
    else if (!this.#listed) this.#report.add({ file, ...titled(title, " › "), status: "failed" });
  }

  #finish(summary: string): void {
    this.#report.settle(tally(summary, WORDS));
    this.#file = undefined;
    this.#repeating = false;
    this.#unfinished = false;
  }
}

/** node:test's `spec` reporter, its default from Node 23. */

import type { Format, Parser, Report } from "../../../reports/format.ts";
import { Nesting } from "../../../reports/formats/nesting.ts";

export const nodeSpec: Format = {
  name: "node:test",
  // Other tools print these marks too, but not with durations this exact.
  trigger: /^ *▶ |^ *[✔✖﹣⚠] .* \(\d+\.\d{3,}ms\)|^ℹ tests \d+$|^test at \S/,
  parser: (report) => new SpecParser(report),
};

const RESULT = /^( *)([✔✖﹣⚠▶]) (.*?)(?: \([\d.]+ms\)( # .*)?)$/;
const HEADING = /^( *)▶ (.*)$/;
const INDENT = 2;

class SpecParser implements Parser {
  busy = false;
  readonly #report: Report;
  readonly #nesting: Nesting;
  /** After the summary each failure is printed again, under its location. */
  #repeating = false;

  constructor(report: Report) {
    this.#report = report;
    this.#nesting = new Nesting(report);
  }

  line(line: string): void {
    const result = RESULT.exec(line);
    const [, indent = "", name = ""] = HEADING.exec(line) ?? [];
    if (result) this.#result(result);
    else if (name && indent.length <= this.#nesting.depth * INDENT)
      this.#nesting.open(Math.floor(indent.length / INDENT), name);
    else if (line.startsWith("test at ")) this.#repeating = !this.busy;
    else if (/^ℹ tests \d+$/.test(line)) {
      this.#report.recognised();
      this.busy = false;
    }
  }

  end(): void {
    if (this.busy) this.#report.incomplete("node:test's output stops before its summary");
  }

  #result([, indent = "", mark, name = "", directive]: RegExpExecArray): void {
    const depth = indent.length / INDENT;
    const repeated = this.#repeating && (mark === "✖" || mark === "⚠");
    this.#repeating = false;
    // Anything deeper than the open suites is a line of an error's message.
    if (repeated || !Number.isInteger(depth) || depth > this.#nesting.depth) return;
    this.busy = true;
    if (this.#nesting.nameAt(depth) !== name) this.#nesting.open(depth, name);
    const status = directive || mark === "﹣" ? "skipped" : mark === "✖" ? "failed" : "passed";
    this.#nesting.close(depth, { name, status });
  }
}

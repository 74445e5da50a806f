/** `deno test`. A test's steps are indented below it, or with `--parallel` are written after its name. */

import { type Format, type Parser, type Report, titled } from "../../../reports/format.ts";
import { Nesting } from "../../../reports/formats/nesting.ts";

export const deno: Format = {
  name: "Deno",
  trigger: /^running \d+ tests? from \S|^\.\/\S+ => .* \.\.\. |^Uncaught error from \S+ FAILED$/,
  parser: (report) => new DenoParser(report),
};

const RESULT = /^( *)(?:(\.\/\S+) => )?(.*) \.\.\. (ok|FAILED|ignored|cancelled|INCOMPLETE)(?: \(.*\))?$/;
const OPENING = /^( *)(\S.*) \.\.\.$/;

class DenoParser implements Parser {
  busy = false;
  readonly #report: Report;
  readonly #nesting: Nesting;
  #file: string | undefined;
  #inOutput = false;

  constructor(report: Report) {
    this.#report = report;
    this.#nesting = new Nesting(report);
  }

  line(line: string): void {
    const begun = /^running \d+ tests? from (\S.*)$/.exec(line)?.[1];
    const crashed = /^Uncaught error from (\S+) FAILED$/.exec(line)?.[1];
    const [, indent = "", opened] = OPENING.exec(line) ?? [];
    this.busy = !/^(ok|FAILED) \| \d+ passed/.test(line);
    if (/output (end )?-{5,}$/.test(line)) this.#inOutput = !line.includes("output end");
    else if (this.#inOutput) return;
    else if (begun) this.#file = this.#report.locate(begun);
    else if (crashed) {
      const file = this.#report.locate(crashed);
      this.#report.add({ file, name: file, status: "failed", kind: "invented" });
    } else if (opened) this.#nesting.open(Math.floor(indent.length / 2), opened);
    else this.#result(line);
  }

  end(): void {
    if (this.busy) this.#report.incomplete("Deno's output stops before its summary");
  }

  #result(line: string): void {
    const [, indent = "", path, title, word] = RESULT.exec(line) ?? [];
    if (title === undefined) return;
    const status = word === "ok" ? "passed" : word === "ignored" ? "skipped" : "failed";
    const depth = Math.floor(indent.length / 2);
    if (path) return void this.#report.add({ file: this.#report.locate(path), ...titled(title, " ... "), status });
    if (this.#nesting.nameAt(depth) !== title) this.#nesting.open(depth, title);
    this.#nesting.close(depth, { file: this.#file, name: title, status });
  }
}

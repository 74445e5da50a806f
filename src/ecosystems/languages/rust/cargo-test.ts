/**
 * `cargo test`. Which file a test is in goes to stderr, in no fixed order with the results on stdout,
 * so only doctests have one here.
 */

import { type Format, type Found, type Parser, type Report, tally, titled } from "../../reports/format.ts";
import type { Status } from "../../reports/tests.ts";

export const cargoTest: Format = {
  name: "cargo test",
  trigger: /^running \d+ tests?$|^test \S.* \.\.\. |^test result: |^\S+ --- FAILED$/,
  parser: (report) => new CargoParser(report),
  groupOf: () => "",
};

const LISTED = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)$/;
const DOCTEST = /^(.+?) - (.*?) ?\(line \d+\)$/;
const WORDS: Record<string, Status> = {
  ok: "passed",
  passed: "passed",
  FAILED: "failed",
  failed: "failed",
  ignored: "skipped",
};

class CargoParser implements Parser {
  /** Only from the first result: any script may say `running 3 tests`. */
  busy = false;
  readonly #report: Report;
  #announced = false;
  #inFailures = false;
  /** One test program gave its result, so this is cargo; and one was announced and never did. */
  #seen = { finished: false, abandoned: false };
  /** Under `--nocapture`, what a test prints comes between its name and its result. */
  #running: string | undefined;

  constructor(report: Report) {
    this.#report = report;
  }

  line(line: string): void {
    if (/^test result: \w+\. \d+ passed; /.test(line)) this.#finish(line);
    else if (this.#inFailures) return;
    else if (/^running \d+ tests?$/.test(line)) this.#begin();
    else if (line === "failures:" || line === "successes:") this.#inFailures = true;
    else if (this.#announced) this.#result(line);
  }

  end(): void {
    this.#seen.abandoned ||= this.#announced;
    if (this.busy || (this.#seen.finished && this.#seen.abandoned))
      this.#report.incomplete("cargo test's output stops before a test result");
  }

  #begin(): void {
    this.end();
    this.#announced = true;
  }

  #result(line: string): void {
    const quiet = /^(\S+) --- (FAILED)$/.exec(line);
    const [, title = this.#running, rest = line] = LISTED.exec(line) ?? quiet ?? [];
    const word = /^(ok|FAILED|ignored)(,|$)/.exec(rest)?.[1];
    if (!title) return;
    this.busy = true;
    this.#running = word ? undefined : title;
    if (word) this.#report.add({ ...this.#identify(title), status: WORDS[word] as Status });
  }

  /** A doctest's line number moves with every edit above it. */
  #identify(title: string): Omit<Found, "status"> {
    const [, file, item] = DOCTEST.exec(title) ?? [];
    return file ? { file: this.#report.locate(file), name: `${item} (doctest)` } : titled(title, "::");
  }

  #finish(summary: string): void {
    this.#report.settle(tally(summary, WORDS));
    this.#seen.finished = true;
    this.busy = this.#announced = this.#inFailures = false;
    this.#running = undefined;
  }
}

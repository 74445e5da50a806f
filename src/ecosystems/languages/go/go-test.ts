/** `go test` names every test with `-v` or `-json`. Otherwise each package counts as one test. */

import type { Format, Found, Parser, Report } from "../../reports/format.ts";
import { refusePast } from "../../reports/limits.ts";
import type { Status } from "../../reports/tests.ts";

export const goTest: Format = {
  name: "go test",
  trigger:
    /^=== RUN {3}|^ *--- (?:PASS|FAIL|SKIP): \S+ \(|^(?:ok {2}|FAIL|\? {3})\t\S|^\{"(?:Time":"[^"]*",")?Action":"/,
  parser: (report) => new GoParser(report),
  byPackage: true,
  groupOf: () => "",
  // Under -v, a package stands as a test of its own only when it ended before naming any.
  async ranNoTests(name, command, some) {
    const verbose =
      /^(?!.*(GOFLAGS|-v=)).*\bgo test\b/.test(command) ||
      (await some(({ format, suite }) => format === goTest.name && suite !== ""));
    return verbose && some((test) => test.name === name && test.kind === undefined);
  },
};

const TEST = /^ *--- (PASS|FAIL|SKIP): (\S+) \(/;
const PACKAGE = /^(ok|FAIL|\?) *\t(\S+)(.*)/;
const OUTCOMES: Record<string, Status> = { pass: "passed", fail: "failed", skip: "skipped" };

class GoParser implements Parser {
  readonly busy = false;
  readonly #report: Report;
  /** Text names the package after its tests. */
  #held: Found[] = [];
  #verbose = false;
  /** In JSON, the packages that have begun and not ended, and whether a test of theirs has failed. */
  readonly #running = new Map<string, boolean>();

  constructor(report: Report) {
    this.#report = report;
  }

  line(line: string): void {
    const [, outcome = "", name] = TEST.exec(line) ?? [];
    const [, result, path, remark = ""] = PACKAGE.exec(line) ?? [];
    if (line.startsWith("{")) this.#event(line);
    else if (path) this.#package(path, result === "FAIL", /\[no test/.test(remark));
    else if (name) this.#held.push({ name, status: OUTCOMES[outcome.toLowerCase()] as Status });
    else if (line.startsWith("=== RUN")) this.#verbose = true;
    refusePast("held", this.#held.length + this.#running.size, "tests in one Go package");
  }

  /** A compiled test binary prints no package line. */
  end(): void {
    for (const test of this.#held) this.#report.add(test);
    if (this.#running.size > 0) this.#report.incomplete("go test's output stops in the middle of a package");
  }

  #package(path: string, failed: boolean, empty: boolean): void {
    // Without -v a test is named only while it fails, so its absence later means nothing.
    const kind = this.#verbose ? undefined : "invented";
    const explained = this.#held.some(({ status }) => status === "failed");
    for (const test of this.#held) this.#report.add({ ...test, suites: [path], kind });
    if (empty) this.#report.recognised();
    else if (this.#verbose) this.#endPackage(path, failed, explained);
    else if (failed) this.#report.add({ name: path, status: "failed", kind: explained ? "group" : "invented" });
    else this.#report.add({ name: path, status: "passed" });
    if (!this.#verbose && !empty && (explained || !failed)) this.#report.coarse();
    this.#held = [];
    this.#verbose = false;
  }

  /** A package can fail with no test to blame: it did not build, or TestMain gave up. */
  #endPackage(path: string, failed: boolean, explained: boolean): void {
    if (!failed) this.#report.add({ name: path, status: "passed", kind: "group" });
    else if (!explained) this.#report.add({ name: path, status: "failed", kind: "invented" });
  }

  #event(line: string): void {
    const [, action = ""] = /"Action":"(\w+)"/.exec(line) ?? [];
    const status = Object.hasOwn(OUTCOMES, action) ? OUTCOMES[action] : undefined;
    const { Package: path, Test: name } = status ? parse(line) : {};
    if (!status || typeof path !== "string") return;
    const explained = this.#running.get(path) ?? false;
    this.#report.recognised();
    if (typeof name === "string") {
      this.#report.add({ suites: [path], name, status });
      this.#running.set(path, explained || status === "failed");
    } else {
      this.#endPackage(path, status === "failed", explained);
      this.#running.delete(path);
    }
  }
}

function parse(line: string): { Package?: unknown; Test?: unknown } {
  try {
    return JSON.parse(line);
  } catch {
    return {};
  }
}

/** pytest names every test with `-v`. By default it counts them by file, with `-q` in all, and names the failures. */

import type { CheckText } from "../../ecosystem.ts";
import { type Format, type Found, type Parser, type Report, tally } from "../../reports/format.ts";
import { refusePast } from "../../reports/limits.ts";
import { noTests, STATUSES, type Status, type TestCounts } from "../../reports/tests.ts";

const SUMMARY =
  /^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|x\w+|errors?|warnings?)\b.*) in \d+\.\d+s\b/;

export const pytest: Format = {
  name: "pytest",
  trigger: new RegExp(`^=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$|${SUMMARY.source}`),
  parser: (report) => new PytestParser(report),
  // A module that is skipped as it is imported is counted, and its file is not named.
  async ranNoTests(file, _, some) {
    const ran = await some((test) => test.status !== "skipped" && (test.file ?? file) === file);
    return !ran && some((test) => test.status === "skipped" && (test.file ?? file) === file);
  },
};

const SETTINGS = ["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"];

/** Each `-q` of the check or of the project's `addopts` takes one `-v` away, so there is one more `-v` for each. */
export function verboseFlag({ text, read }: CheckText): string {
  const quietness = (words: string): number =>
    (words.match(/(?<=[\s"'=])(--quiet|-[qxsl]*q[a-z]*)\b/g) ?? []).join("").replace(/[^q]/g, "").length;
  const commands = text.match(/pytest\b[^;&|\n]*/gi) ?? [];
  const options = SETTINGS.map((name) => /^addopts\b.*(\n[ \t]+.*)*/m.exec(read(name) ?? "")?.[0] ?? "");
  return `-v${"v".repeat(Math.max(0, ...commands.map(quietness)) + Math.max(...options.map(quietness)))}`;
}

/** An expected failure did not pass, and marking a test as one must not look like fixing it. */
const WORDS: Record<string, Status> = {
  passed: "passed",
  xpassed: "passed",
  xpass: "passed",
  failed: "failed",
  error: "failed",
  errors: "failed",
  skipped: "skipped",
  xfailed: "skipped",
  xfail: "skipped",
};
const MARKS: Record<string, Status> = {
  ".": "passed",
  X: "passed",
  F: "failed",
  E: "failed",
  s: "skipped",
  x: "skipped",
};

const OUTCOME = "(?<outcome>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)";
const VERBOSE = new RegExp(String.raw`^(?<id>[^:]+::.+?)(?: <- \S+)? ${OUTCOME}(?: \(.*\))? *(?:\[[ \d%/]+\])?$`);
const VERBOSE_XDIST = new RegExp(String.raw`^\[gw\d+\] (?:\[[ \d%/]+\] )?${OUTCOME} (?<id>.+?) *$`);
const PROGRESS = /^(?:(\S.*\.\w+) )?([.FEsxX]+) *(?:\[[ \d%/]+\])?$/;
const FAILURE = /^(FAILED|ERROR|SUBFAILED(?:[([].*?[)\]])?) ([^:]+?(?:::[^\s[]+(?:\[.*?\])?)?)(?: - |$)/;

class Run {
  announced = false;
  section = "";
  /** The progress marks of each file, less the failures that have since been named. */
  readonly files = new Map<string, TestCounts>();
  readonly marks = noTests();
  readonly teardownErrors = new Set<string>();
  latestFile: TestCounts | undefined;
  /** Set once a test has been listed, as `-v` does. */
  latestId: string | undefined;
  invented = 0;
  unloaded = 0;
}

class PytestParser implements Parser {
  busy = false;
  readonly #report: Report;
  #run = new Run();

  constructor(report: Report) {
    this.#report = report;
  }

  line(line: string): void {
    const section = /^=+ (.+?) =+$/.exec(line)?.[1];
    const run = this.#run;
    if (SUMMARY.test(line)) this.#finish(line);
    else if (section) this.#enter(section);
    else if (run.section === "test session starts") this.#progress(line);
    else if (run.section === "short test summary info") this.#failure(line);
    else if (run.section === "ERRORS") {
      const name = /^_+ ERROR at teardown of (.+?) _+$/.exec(line)?.[1];
      if (name) run.teardownErrors.add(name);
      refusePast("held", run.teardownErrors.size, "teardown errors");
    }
  }

  end(): void {
    if (this.#run.announced) this.#report.incomplete("pytest's output stops before its summary");
  }

  /** With `-q` there is no first heading, and any program may print one of the others. */
  #enter(section: string): void {
    if (section === "test session starts") this.#run.announced = true;
    this.#run.section = section;
    this.busy = true;
  }

  #progress(line: string): void {
    const run = this.#run;
    const { id, outcome = "" } = (VERBOSE_XDIST.exec(line) ?? VERBOSE.exec(line))?.groups ?? {};
    if (id) {
      // A test whose teardown fails is listed a second time.
      this.#add(id, WORDS[outcome.toLowerCase()] as Status, outcome === "ERROR" && id === run.latestId);
      run.latestId = id;
      return;
    }
    const [, path, marks = ""] = PROGRESS.exec(line) ?? [];
    if (path) {
      const file = this.#report.locate(path);
      run.latestFile = run.files.get(file) ?? noTests();
      refusePast("held", run.files.set(file, run.latestFile).size, "test files");
    }
    for (const counts of run.latestFile ? [run.latestFile, run.marks] : []) {
      for (const mark of marks) counts[MARKS[mark] as Status]++;
    }
  }

  #failure(line: string): void {
    const run = this.#run;
    const [, outcome = "", id] = FAILURE.exec(line) ?? [];
    if (!id) return;
    if (!id.includes("::")) run.unloaded++;
    if (!id.includes("::") || outcome.startsWith("SUB")) return void this.#add(id, "failed", true);
    if (run.latestId) return;
    const teardown = outcome === "ERROR" && run.teardownErrors.has(id.split("::").slice(1).join("."));
    const { file = "" } = this.#add(id, "failed", teardown);
    const counts = run.files.get(file);
    if (counts) counts.failed--;
  }

  #add(id: string, status: Status, invented: boolean): Found {
    const [, place = "", parameters = ""] = /^(.*?::[^[]*|.*)(.*)$/.exec(id) ?? [];
    const [path = "", ...suites] = place.split("::");
    const file = this.#report.locate(path);
    const name = `${suites.pop() ?? file}${parameters}`;
    const test: Found = { file, suites, name, status, kind: invented ? "invented" : undefined };
    if (invented) this.#run.invented++;
    this.#report.add(test);
    return test;
  }

  #finish(summary: string): void {
    const run = this.#run;
    const totals = tally(summary, WORDS);
    run.marks.failed += run.unloaded;
    // What tests print under `-s` lands among the marks, so they are believed only when they add up.
    if (STATUSES.every((status) => status === "skipped" || run.marks[status] === totals[status])) {
      for (const [file, counts] of run.files) this.#report.addNameless(counts, file);
    }
    this.#report.settle({ ...totals, failed: totals.failed - run.invented });
    this.#run = new Run();
    this.busy = false;
  }
}

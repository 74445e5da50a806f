/** JUnit XML, which runners of every language write, each in its own way. */

import type { Attributes, Format, Found, Report, XmlFormat } from "../format.ts";
import { isScript } from "./nesting.ts";
import { XmlDocument } from "./xml.ts";

export const junitFile: XmlFormat = {
  name: "JUnit XML",
  roots: ["testsuites", "testsuite"],
  reader: (report) => new JUnitReader(report),
};

export const junit: Format = {
  name: junitFile.name,
  trigger: /^(?:<\?xml[^>]*>)?<testsuites?[ >]/,
  groupOf: (suite) => suite.replace(/.*[./]/, ""),
  parser(report) {
    let document: XmlDocument | undefined;
    return {
      get busy() {
        return document !== undefined;
      },
      line(line) {
        document ??= new XmlDocument(() => junitFile.reader(report));
        document.write(`${line}\n`);
        if (document.closed) document = undefined;
      },
      end: () => document && report.incomplete("the JUnit XML stops before its last tag"),
    };
  },
};

/** What runners call the case that they make up for a file that did not load or a package that did not build. */
const INVENTED_NAME =
  /Test suite failed to run|^(initializationError|executionError|classMethod|TestMain|)$|\[(build|setup) failed\]/;

class JUnitReader {
  readonly #report: Report;
  readonly #suites: Attributes[] = [];
  #test: Found | undefined;
  /** node:test reports a failing `todo` test as both skipped and failed, and does not fail the run for it. */
  #isTodo = false;
  /** GoogleTest writes a report even when it only lists its tests, and such a report has no outcomes. */
  #isOnlyAList = false;
  #previous = "";

  constructor(report: Report) {
    this.#report = report;
  }

  open(tag: string, attributes: Attributes): void {
    const test = this.#test;
    this.#isOnlyAList ||= tag === "testsuites" && attributes.name === "AllTests" && attributes.failures === undefined;
    if (this.#isOnlyAList) return;
    if (tag === "testsuites" || tag === "testsuite") this.#report.recognised();
    if (tag === "testsuite") this.#suites.push(attributes);
    else if (tag === "testcase") this.#test = this.#identify(attributes);
    else if (test && tag === "skipped") {
      this.#isTodo = attributes.type === "todo";
      if (test.status === "passed" || this.#isTodo) test.status = "skipped";
    } else if (test && test.status !== "failed" && !this.#isTodo && (tag === "failure" || tag === "error")) {
      test.status = "failed";
      if (this.#invented(test, attributes.message ?? "")) test.kind = "invented";
    }
  }

  close(tag: string): void {
    if (tag === "testsuite") this.#suites.pop();
    if (tag !== "testcase" || !this.#test) return;
    this.#report.add(this.#test);
    this.#previous = title(this.#test);
    this.#test = undefined;
    this.#isTodo = false;
  }

  /** pytest repeats a failed test whose teardown also failed. */
  #invented(test: Found, message: string): boolean {
    if (message.startsWith("failed on teardown")) return title(test) === this.#previous;
    // Surefire reports a class whose set-up threw under the class's own name.
    const isWholeClass = /^\w+(\.\w+)+$/.test(test.name) && test.name === test.suites?.at(-1);
    return isWholeClass || INVENTED_NAME.test(test.name) || message === "collection failure";
  }

  #identify({ name = "", classname = "", class: phpClass, file, status }: Attributes): Found {
    const outer = this.#suites.map((suite) => suite.name ?? "");
    const outcome = status === "notrun" || status === "disabled" ? "skipped" : "passed";
    if (phpClass) return { file: file && this.#report.locate(file), suites: [phpClass], name, status: outcome };
    if (outer[0] === "pytest" && classname) {
      const [, module = "", classes] = /^(.*?)(?:\.([A-Z].*))?$/.exec(classname) ?? [];
      return {
        file: this.#report.locate(file ?? `${module.replaceAll(".", "/")}.py`),
        suites: [classes],
        name,
        status: outcome,
      };
    }
    if (isScript(name) && (outer.length === 0 || name === classname)) {
      const path = this.#report.locate(name);
      return { file: path, name: path, status: outcome, kind: "invented" };
    }
    const path =
      file ?? this.#suites.at(-1)?.file ?? (isScript(classname) && classname === outer[0] ? classname : undefined);
    // node:test gives every case the class "test".
    const suites = [...new Set([...outer, classname === "test" ? "" : classname])].filter((suite) => suite !== path);
    return { file: path && this.#report.locate(path), suites, name, status: outcome };
  }
}

function title({ file, suites, name }: Found): string {
  return `${file} ${suites} ${name}`;
}

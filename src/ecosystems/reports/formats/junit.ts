/** JUnit XML, from a file or a stream, read one tag at a time. */

import { createRequire } from "node:module";
import type { SAXParser, Tag } from "sax";
import type { Format, Found, Report } from "../format.ts";
import { BadReport, LIMITS, refusePast } from "../limits.ts";
import { isScript } from "./nesting.ts";

export const junit: Format = {
  name: "JUnit XML",
  trigger: /^(?:<\?xml[^>]*>)?<testsuites?[ >]/,
  groupOf: (suite) => suite.replace(/.*[./]/, ""),
  parser(report) {
    let document: JUnitDocument | undefined;
    return {
      get busy() {
        return document !== undefined;
      },
      line(line) {
        document ??= new JUnitDocument(report);
        document.write(`${line}\n`);
        if (document.closed) document = undefined;
      },
      end: () => document && report.incomplete("the JUnit XML stops before its last tag"),
    };
  },
};

/** What runners call the case that they make up for a file that did not load or a package that did not build. */
const INVENTED_NAME = /Test suite failed to run|^initializationError$|^TestMain$|\[(build|setup) failed\]/;

type Attributes = Tag["attributes"];

export class JUnitDocument {
  closed = false;
  readonly #report: Report;
  readonly #parser = xmlParser();
  readonly #suites: Attributes[] = [];
  #depth = 0;
  #test: Found | undefined;
  #previous = "";

  constructor(report: Report) {
    this.#report = report;
    this.#parser.onopentag = (tag) => this.#open(tag as Tag);
    this.#parser.onclosetag = (name) => this.#close(name);
    this.#parser.onerror = ({ message }) => {
      if (message.startsWith("Max buffer length")) refusePast("xmlValue", Infinity, "characters in one XML value");
      throw new BadReport(`it is not well-formed XML at line ${this.#parser.line + 1}: ${message.split("\n")[0]}`);
    };
  }

  write(text: string): void {
    this.#parser.write(text);
  }

  end(): void {
    if (!this.closed) throw new BadReport("the XML stops before its last tag");
  }

  #open({ name, attributes }: Tag): void {
    refusePast("depth", ++this.#depth, "levels of nesting");
    const test = this.#test;
    if (name === "testsuites" || name === "testsuite") this.#report.recognised();
    if (name === "testsuite") this.#suites.push(attributes);
    else if (name === "testcase") this.#test = this.#identify(attributes);
    else if (test && name === "skipped") test.status = "skipped";
    else if (test?.status === "passed" && (name === "failure" || name === "error")) {
      test.status = "failed";
      if (this.#invented(test, attributes.message ?? "")) test.kind = "invented";
    }
  }

  #close(name: string): void {
    this.closed = --this.#depth === 0;
    if (name === "testsuite") this.#suites.pop();
    if (name !== "testcase" || !this.#test) return;
    this.#report.add(this.#test);
    this.#previous = title(this.#test);
    this.#test = undefined;
  }

  /** pytest repeats a failed test whose teardown also failed. */
  #invented(test: Found, message: string): boolean {
    if (message.startsWith("failed on teardown")) return title(test) === this.#previous;
    return INVENTED_NAME.test(test.name) || message === "collection failure";
  }

  #identify({ name = "", classname = "", file, status }: Attributes): Found {
    const outer = this.#suites.map((suite) => suite.name ?? "");
    const outcome = status === "notrun" || status === "disabled" ? "skipped" : "passed";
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

/** The library is loaded on first use, synchronously, because a stream's handler cannot await. */
function xmlParser(): SAXParser {
  const sax: typeof import("sax") = createRequire(import.meta.url)("sax");
  Object.assign(sax, { MAX_BUFFER_LENGTH: LIMITS.xmlValue });
  return sax.parser(true);
}

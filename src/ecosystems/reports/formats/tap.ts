/** TAP, as tape, node-tap, node:test, Vitest and bats write it. */
import type { Format, Found, Parser, Report } from "../format.ts";
import { Nesting } from "./nesting.ts";

export const tap: Format = {
  name: "TAP",
  trigger: /^TAP version \d+$|^1\.\.\d+(?: #.*)?$|^(?:not )?ok \d+(?: |$)/,
  parser: (report) => new TapParser(report),
};

const POINT = /^(not )?ok(?: +\d+\b|(?= |$))( +-(?= |$))? *(.*)$/;
const DIRECTIVE = /(?:^| )# *(?:(skip|todo)|time=).*$/i;
const INDENT = 4;

/** Results that the runner invents to report some other fault, recognised by their name or their YAML. */
const INVENTED_NAME =
  /^(plan != count|test exited without ending|\.end\(\) already called|test count(\(\d+\))? !==? plan|test unfinished|timeout!)/;
const INVENTED_FIELD = /^(operator: (error|fail)$|tapCaught:|exitCode:)/;

class TapParser implements Parser {
  readonly #report: Report;
  readonly #nesting: Nesting;
  #document: { versioned: boolean; planned?: number; seen: number } | undefined;
  /** The latest result waits for its YAML block, which may say what it is. */
  #held: { depth: number; test: Found; yaml?: number } | undefined;
  /** tape names a test in a comment, and its assertions follow. */
  #comment = "";

  constructor(report: Report) {
    this.#report = report;
    this.#nesting = new Nesting(report);
  }

  /** A script may print `ok 1` and never a plan, so only a version line or a plan is a promise of more. */
  get busy(): boolean {
    const { versioned = false, planned, seen = 0 } = this.#document ?? {};
    return seen > 0 && planned !== undefined ? seen < planned : versioned && planned !== 0;
  }

  line(line: string): void {
    const text = line.trimStart();
    const indent = line.length - text.length;
    if (this.#readYaml(text, indent)) return;
    this.#release();
    if (indent % INDENT !== 0) return;
    const depth = indent / INDENT;
    const point = POINT.exec(text);
    if (point && this.#isStray(text)) return;
    if (point) this.#point(depth, point);
    else if (text.startsWith("# Subtest")) this.#nesting.open(depth, unescaped(text.slice("# Subtest: ".length)));
    else if (/^1\.\.\d+( |$)/.test(text)) this.#plan(depth, Number.parseInt(text.slice(3), 10));
    else if (depth > 0) return;
    else if (text.startsWith("TAP version")) this.#begin(text);
    else if (text === "}" && this.#nesting.depth > 0 && this.#nesting.filesOutermost) this.#closeBlock();
    else if (text.startsWith("Bail out!")) this.#report.incomplete("the TAP output bailed out");
    else if (text.startsWith("# ")) this.#heading(text.slice(2));
  }

  end(): void {
    this.#release();
    if (this.busy) {
      const { planned, seen } = this.#document ?? {};
      this.#report.incomplete(
        planned ? `the TAP output stops after ${seen} of ${planned} tests` : "the TAP output stops before its plan",
      );
    }
    this.#document = undefined;
    this.#comment = "";
  }

  /** Without a version line or a plan, a result counts only if it has the next number in order. */
  #isStray(text: string): boolean {
    const number = Number(/\d+/.exec(text)?.[0]);
    const { planned = 0, seen = 0 } = this.#document ?? {};
    return !this.busy && planned <= seen && number !== 1 && number !== seen + 1;
  }

  #heading(comment: string): void {
    if (comment.startsWith("SKIP ")) this.#report.add({ name: comment.slice("SKIP ".length), status: "skipped" });
    else this.#comment = comment;
  }

  #begin(version: string): void {
    this.end();
    this.#report.recognised();
    this.#document = { versioned: true, seen: 0 };
    this.#nesting.filesOutermost = version.endsWith("14");
  }

  #current(): { planned?: number; seen: number } {
    if (this.#document?.planned !== undefined && this.#document.seen >= this.#document.planned) this.end();
    this.#document ??= { versioned: false, seen: 0 };
    return this.#document;
  }

  #plan(depth: number, planned: number): void {
    if (depth > 0) return void this.#nesting.fill(depth);
    const document = this.#current();
    // A plan that comes last is the proof that the runner finished, whatever its number.
    document.planned = document.seen > 0 ? Math.min(planned, document.seen) : planned;
  }

  #point(depth: number, [, failed, dash, rest = ""]: RegExpExecArray): void {
    const opensBlock = /# time=\S+ \{$/.test(rest);
    const directive = DIRECTIVE.exec(rest);
    const name = unescaped(rest.slice(0, directive?.index));
    if (depth === 0 && !opensBlock) this.#current().seen++;
    if (opensBlock) return void this.#openBlock(depth, name);
    const status = directive?.[1] ? "skipped" : failed ? "failed" : "passed";
    const invented = status === "failed" && INVENTED_NAME.test(name);
    // node:test, which puts a dash before each name, also passes on what tests print as comments.
    const suites = dash || !this.#document?.versioned ? [] : [this.#comment];
    this.#held = { depth, test: { suites, name, status, kind: invented ? "invented" : undefined } };
    if (!this.busy) this.#release();
  }

  /** Vitest prints a suite's result first, and its tests between braces. */
  #openBlock(depth: number, name: string): void {
    this.#nesting.filesOutermost = true;
    this.#nesting.open(depth, name);
  }

  #closeBlock(): void {
    this.#current().seen++;
    this.#nesting.close(0, { name: this.#nesting.nameAt(0) ?? "", status: "skipped", kind: "group" });
  }

  #readYaml(text: string, indent: number): boolean {
    const held = this.#held;
    if (!held) return false;
    if (held.yaml === undefined) {
      if (text === "---") held.yaml = indent;
      return text === "---";
    }
    if (indent < held.yaml && text !== "") return false;
    if (text === "..." && indent === held.yaml) this.#release();
    else if (text === "type: 'suite'") held.test.kind = "group";
    else if (indent <= held.yaml + 2 && held.test.status === "failed" && INVENTED_FIELD.test(text))
      held.test.kind = "invented";
    return true;
  }

  #release(): void {
    if (this.#held) this.#nesting.close(this.#held.depth, this.#held.test);
    this.#held = undefined;
  }
}

function unescaped(name: string): string {
  return name.replace(/\\([\\#])/g, "$1").trim();
}

/** How tests and imports are written in a language. Whatever the patterns miss is reported as a change, which is safe. */

import type { Token, Tokenizer } from "./tokens.ts";

export interface TestSyntax {
  files: RegExp;
  tokens: Tokenizer;
  /** A block ends at its closing bracket, or where the indentation falls back. */
  blocks: "brackets" | "indentation";
  /** Matches from the first token of a test, or of a group of tests, and captures its name. */
  test: RegExp;
  /** The start of a declaration that does nothing until its `name` is used. */
  helper?: RegExp;
  /** Set for a compiled language whose runners report a test under the name that `test` captures, or its file's. */
  namesAreReported?: true;
  /** Matches the start of a group, where `test` has matched. */
  group?: RegExp;
  /** A call that is a group too if it holds tests, as in `whenSignedIn("admin", () => {`. It captures `name`. */
  ownGroup?: RegExp;
  /** Matches the first line of a test or a group that never runs, or a line above it that belongs to it. */
  skipped?: RegExp;
  /** Matches a line that belongs to the test below it, such as a decorator. */
  prefix?: RegExp;
  /** A list of a test's cases. */
  table?: {
    /** Matches the end of the tokens up to its bracket, joined by spaces. */
    opening: RegExp;
    /** A row without the runner's own call around its values. */
    wrapped?(row: Token[]): Token[];
  };
  /** Gives what takes the rows' numbers out of the titles of a file's tests, where the runner puts them there. */
  withoutRowNumbers?(source: string): (title: string) => string;
  failing: FailingTests;
  /** Matches from the first token of an import. */
  import: RegExp;
  /** What an import binds, given its tokens joined by spaces: each name, and where it comes from. */
  bindings(statement: string): [name: string, source: string][] | undefined;
}

/**
 * How to write a test that has to fail. In a statement `<a>` and `<b>` are two numbers, and `$1` is what its pattern captured.
 */
export interface FailingTests {
  /** A statement that fails any test. */
  statement: string;
  /** Well-known kinds of assertion, each with a statement of the same kind that is false. */
  assertions: [kind: RegExp, statement: string][];
  /** For any other assertion, calls of which at least one is false whatever it asserts. */
  others?: [kind: RegExp, statements: string[]][];
  /** How a traced script has its hook try a false assertion, which does not fail the script. */
  probe?: {
    call(place: { path: string; line: number; kind: number }, statement: string): string;
    /** What takes the place of the real assertion's `callee`, so that the hook also sees whether that returns. */
    inPlaceOf?(place: { path: string; line: number }, callee: string, call: string): string;
    /** `opening` matches a function up to its body. What `call` gives goes there, and notes that the function was called. */
    callbacks: { opening: RegExp; call(place: { path: string; line: number }, opening: string): string };
    /** The starts of calls that stand for what is awaited, or for the arguments of a `then`, and note if it never settles. */
    waits?: Record<"awaited" | "handlers", (place: { path: string; line: number }) => string>;
  };
  /** The lines of a test, written as `like` is, which is the text of one beside it. */
  test(name: string, body: string[], like: string): string[] | undefined;
}

/** The lines of a block, with its body indented. */
export function block(opening: string, body: string[], closing?: string, indent = "  "): string[] {
  return [opening, ...body.map((line) => indent + line), ...(closing ? [closing] : [])];
}

export const QUOTED = /"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/;
export const SLASHES = /\/\/.*|\/\*[\s\S]*?\*\//;
export const either = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** `a , b as c` binds a and c. */
export function listOf(names: string, source: string, alias: RegExp): [string, string][] | undefined {
  const items = names.split(",").flatMap((item) => item.replace(/[{}()]|\btype\b/g, "").trim() || []);
  if (items.includes("*")) return undefined;
  return items.map((item) => {
    const [original = "", local = original] = item.split(alias);
    return [local.trim(), `${source} ${original.trim()}`];
  });
}

/** How tests and imports are written in a language. Whatever the patterns miss is reported as a change, which is safe. */

import type { Tokenizer } from "./tokens.ts";

export interface TestSyntax {
  files: RegExp;
  tokens: Tokenizer;
  /** A block ends at its closing bracket, or where the indentation falls back. */
  blocks: "brackets" | "indentation";
  /** Matches from the first token of a test, or of a group of tests, and captures its name. */
  test: RegExp;
  /** Set for a compiled language whose runners report a test under the name that `test` captures, or its file's. */
  namesAreReported?: true;
  /** Matches the start of a group, where `test` has matched. */
  group?: RegExp;
  /** Matches the first line of a test or a group that never runs, or a line above it that belongs to it. */
  skipped?: RegExp;
  /** Matches a line that belongs to the test below it, such as a decorator. */
  prefix?: RegExp;
  /** Matches from the first token of an import. */
  import: RegExp;
  /** What an import binds, given its tokens joined by spaces: each name, and where it comes from. */
  bindings(statement: string): [name: string, source: string][] | undefined;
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

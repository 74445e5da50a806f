/** Finds the functions that a file defines. */
import { parserOf } from "../../ecosystems/conventions.ts";
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { lineFinder } from "./line-diff.ts";
import type { Lines } from "./outline.ts";

export interface DefinedFunction extends Lines {
  name: string;
}

export interface SourceFile {
  path: string;
  text: string;
}

/** Whether a function's body, of which these are the names and literals, did next to nothing. */
export function isStub(leaves: Syntax[]): boolean {
  return leaves.length < 4;
}

/** There are none in a language that pawl cannot parse. */
export async function nodesOf({ path, text }: SourceFile): Promise<Syntax[]> {
  const tree = await parserOf(path, text)?.parse(text);
  return tree ? nodesIn(tree) : [];
}

export async function functionsOf(file: SourceFile): Promise<DefinedFunction[]> {
  const functions = (await nodesOf(file)).filter(({ kind }) => kind === "function");
  const lineOf = lineFinder(file.text);
  // Callers put a name in patterns, so Ruby's `valid?` is `valid`, and an operator is left out.
  return functions.flatMap(({ word, start, end }) => {
    const name = /\w+(?=[?!]?$)/.exec(word)?.[0];
    return name ? { name, first: lineOf(start), last: lineOf(end - 1) } : [];
  });
}

export async function functionNamesIn(...files: SourceFile[]): Promise<Set<string>> {
  const names = new Set<string>();
  for (const file of files) for (const { name } of await functionsOf(file)) names.add(name);
  return names;
}

/** C's macros that take arguments. */
export function macrosOf(lines: string[]): DefinedFunction[] {
  return lines.flatMap((line, first) => {
    const name = /^\s*#\s*define +(\w+)\(/.exec(line)?.[1];
    if (!name) return [];
    let last = first;
    while (lines[last]?.trimEnd().endsWith("\\")) last++;
    return { name, first, last };
  });
}

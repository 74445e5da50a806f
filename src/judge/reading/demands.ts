/** An import makes a test fail on code that lacks the name, and still demands nothing of it. */
import { testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { Token } from "../../ecosystems/syntax/tokens.ts";
import { lineTest, outlineOf } from "./outline.ts";

/** What an outline does not count as an import, or what stands in a language that has none. */
const ONLY_LOADS =
  /^((package|use|using|require(_relative|_once)?|source|mod|\.) [^;=]*;?|# ?include.*|require ?\([^()]*\) ?;?|)$/;

/** A file of tests without its imports, comments and docstrings. */
export function demandsOf(path: string, text: string): string {
  const syntax = testSyntaxOf(path);
  if (!syntax) return withoutLoading(text.split("\n").filter((line) => !/^\s*#/.test(line)));
  const { tokens, imports } = outlineOf(text, syntax);
  const code = tokens.filter(({ kind }) => kind !== "comment");
  const isImport = lineTest(imports);
  const lines = new Map<number, string>();
  for (const [at, { text, line }] of code.entries())
    if (!isImport(line) && !isDocstring(code, at)) lines.set(line, `${lines.get(line) ?? ""} ${text}`);
  return withoutLoading([...lines.values()]);
}

function withoutLoading(lines: string[]): string {
  return `${lines.map((line) => line.trim()).filter((line) => !ONLY_LOADS.test(line))}`;
}

/** One with a doctest is a test. */
function isDocstring(tokens: Token[], at: number): boolean {
  const [previous, { text, line }, next] = [tokens[at - 1], tokens[at] as Token, tokens[at + 1]];
  const beginsBlock = !previous || (previous.text === ":" && previous.endLine < line);
  return beginsBlock && /^r?"""/.test(text) && !text.includes(">>>") && next?.text !== ",";
}

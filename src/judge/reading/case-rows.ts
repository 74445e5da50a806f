/** A row in a table of cases, such as pytest's `parametrize` takes, is a whole test. */
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { nesting, type Token } from "../../ecosystems/syntax/tokens.ts";
import type { Lines, Outline } from "./outline.ts";

/** A row that names nothing and calls nothing can do nothing to the other tests. */
const INERT = /^([()[\]{},:.+-]|\d\w*|[rbu]|true|false|null|undefined|None|True|False)$/;

/** The rows that only the second version has. */
export function newRows(then: Outline, now: Outline, language: TestSyntax): Lines[] {
  const textOf = ({ lines }: Outline, { first, last }: Lines): string => lines.slice(first, last + 1).join("\n");
  const old = new Set(rowsIn(then, language).map((row) => textOf(then, row)));
  return rowsIn(now, language).filter((row) => !old.has(textOf(now, row)));
}

function rowsIn({ lines, tokens: all }: Outline, { table }: TestSyntax): Lines[] {
  const tokens = all.filter(({ kind }) => kind !== "comment");
  return tokens.flatMap(({ text, kind, line }, at) => {
    const opensList = kind === "code" && text === "[" && tokens[at + 1]?.line !== line;
    const heading = (): string => lines.slice(Math.max(0, line - 2), line + 1).join("\n");
    return opensList && table?.test(heading()) ? itemsFrom(tokens, at + 1) : [];
  });
}

/** Those items of a list that are inert, have lines of their own, and end with a comma. */
function itemsFrom(tokens: Token[], start: number): Lines[] {
  const items: Lines[] = [];
  for (let [from, at, depth] = [start, start, 0]; depth >= 0 && at < tokens.length; at++) {
    const { text, kind, line: last } = tokens[at] as Token;
    depth += nesting(tokens[at] as Token);
    if (depth !== 0 || kind !== "code" || text !== ",") continue;
    const first = tokens[from]?.line ?? last;
    const isAlone = tokens[from - 1]?.endLine !== first && tokens[at + 1]?.line !== last;
    if (isAlone && tokens.slice(from, at).every(isInert)) items.push({ first, last });
    from = at + 1;
  }
  return items;
}

function isInert({ text, kind }: Token, at: number, row: Token[]): boolean {
  if (kind === "string") return !/^(`|\w*f)/i.test(text);
  const isKey = /^\w+$/.test(text) && row[at + 1]?.text === ":";
  const isCall = text === "(" && at > 0 && !/^[([{,:]$/.test(row[at - 1]?.text ?? "");
  return !isCall && (isKey || INERT.test(text));
}

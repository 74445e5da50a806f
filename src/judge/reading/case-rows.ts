/** A row in a table of cases, such as pytest's `parametrize` takes, is a whole test. */
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { nesting, type Token } from "../../ecosystems/syntax/tokens.ts";

type Row = Token[];

export interface Tables {
  tables: Row[][];
  /** The tokens that are in none of them. */
  rest: Token[];
}

/** A row that names nothing and calls nothing can do nothing to the other tests. */
const INERT = /^([()[\]{},:.+-]|\d\w*|[rbu]|true|false|null|undefined|None|True|False)$/;
/** In tokens. */
const LONGEST_OPENING = 24;

export function tablesIn(tokens: Token[], { table }: TestSyntax): Tables {
  const found: Tables = { tables: [], rest: [] };
  let [rows, depth]: [Row[], number] = [[], 0];
  for (const token of tokens) {
    if (depth > 0) {
      depth += nesting(token);
      if (depth === 1 && token.kind === "code" && token.text === ",") rows.push([]);
      else if (depth > 0 && token.kind !== "comment") rows.at(-1)?.push(token);
      if (depth === 0) found.tables.push(rows.filter(({ length }) => length > 0));
      continue;
    }
    found.rest.push(token);
    if (nesting(token) > 0 && table?.opening.test(textOf(found.rest.slice(-LONGEST_OPENING))))
      [rows, depth] = [[[]], 1];
  }
  return found;
}

/** Whether each table has its old rows in their order, and only rows of literals beside them. */
export function onlyGainRows(then: Row[][], now: Row[][], { table }: TestSyntax): boolean {
  const isHarmless = (row: Row): boolean => row.every(isInert) || Boolean(table?.wrapped?.(row).every(isInert));
  const onlyGains = (old: Row[], rows: Row[]): boolean => {
    let next = 0;
    for (const row of rows)
      if (textOf(row) === textOf(old[next] ?? [])) next++;
      else if (!isHarmless(row)) return false;
    return next === old.length;
  };
  return then.length === now.length && then.every((old, at) => onlyGains(old, now[at] ?? []));
}

function textOf(tokens: Token[]): string {
  return tokens.map(({ text }) => text).join(" ");
}

function isInert({ text, kind }: Token, at: number, row: Row): boolean {
  if (kind === "string") return !/^(`|\w*f)/i.test(text);
  const isKey = /^\w+$/.test(text) && row[at + 1]?.text === ":";
  const isCall = text === "(" && at > 0 && !/^[([{,:]$/.test(row[at - 1]?.text ?? "");
  return !isCall && (isKey || INERT.test(text));
}

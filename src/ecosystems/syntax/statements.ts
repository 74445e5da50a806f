/** Splits a build script into nested statements, just well enough to see which block each one is in. */
import type { Tokenizer } from "./tokens.ts";

export interface Statement {
  /** Its text outside its block, without comments, with double quotes and with spaces only between words. */
  head: string;
  body: Statement[];
  /** Where it begins and ends in the source. */
  from: number;
  to: number;
}

/** The words that open and close a block, in a language that has more than braces. */
export interface BlockWords {
  opens(word: string, isFirst: boolean): boolean;
  close: string;
}

export function statementsOf(source: string, tokenizer: Tokenizer, words?: BlockWords): Statement[] {
  type Block = { body: Statement[]; open?: Statement; brackets: number };
  const outer: Block[] = [];
  const root: Statement[] = [];
  let block: Block = { body: root, brackets: 0 };
  let to = 0;
  for (const { text, kind } of tokenizer(source)) {
    const from = to;
    to += text.length;
    if (kind === "comment") continue;
    if (kind === "space" || text === ";") {
      const goesOn = block.brackets > 0 || /(=>|[,\\=.+])$/.test(block.open?.head.slice(-2) ?? "");
      if (/[\n;]/.test(text) && !goesOn) block.open = undefined;
      continue;
    }
    if (text === "}" || text === words?.close) {
      block = outer.pop() ?? block;
      if (block.open) block.open.to = to;
      continue;
    }
    const opens = text === "{" || words?.opens(text, !block.open);
    // A line that begins with one of these goes on from the line before.
    if (text === "{" || text === ".") block.open ??= block.body.at(-1);
    if (!block.open) {
      block.open = { head: "", body: [], from, to };
      block.body.push(block.open);
    }
    const { open } = block;
    open.to = to;
    if (opens) {
      outer.push(block);
      block = { body: open.body, brackets: 0 };
    } else {
      const gap = /\w/.test(open.head.slice(-1)) && /^\w/.test(text) ? " " : "";
      open.head += gap + (kind === "string" ? text.replace(/^'|'$/g, '"') : text);
      if (kind === "code") block.brackets += Number("([".includes(text)) - Number(")]".includes(text));
    }
  }
  return root;
}

/** Every statement, however deep, with the heads of the blocks that it is in. */
export function everyStatement(statements: Statement[], within: string[] = []): (Statement & { within: string[] })[] {
  return statements.flatMap((one) => [{ ...one, within }, ...everyStatement(one.body, [...within, one.head])]);
}

export function stringsIn(head: string): string[] {
  return [...head.matchAll(/"([^"]*)"/g)].map(([, text = ""]) => text);
}

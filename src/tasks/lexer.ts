import { createRequire } from "node:module";
import type { MarkedToken } from "marked";

/** Parses Markdown, but for its emphasis. The parser is loaded on first use, since most commands read none. */
export function tokensOf(markdown: string): MarkedToken[] {
  const { Lexer, Tokenizer, getDefaults } = createRequire(import.meta.url)("marked") as typeof import("marked");
  // Matching emphasis takes minutes on a long page of unpaired marks.
  const tokenizer = Object.assign(new Tokenizer(), { emStrong: () => undefined, del: () => undefined });
  return Lexer.lex(markdown, { ...getDefaults(), tokenizer }) as MarkedToken[];
}

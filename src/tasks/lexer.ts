import { createRequire } from "node:module";
import type { MarkedToken } from "marked";

/** Parses Markdown. The parser is loaded on first use, since most commands read none. */
export function tokensOf(markdown: string): MarkedToken[] {
  const { Lexer } = createRequire(import.meta.url)("marked") as typeof import("marked");
  return Lexer.lex(markdown) as MarkedToken[];
}

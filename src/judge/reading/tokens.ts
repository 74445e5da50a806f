/** Splits a test file into tokens, just well enough to tell code from strings and comments, and to match brackets. */
import jsTokens from "js-tokens";

export interface Token {
  text: string;
  kind: "code" | "string" | "comment";
  /** From 0. A string or a comment may end on a later line. */
  line: number;
  endLine: number;
}

export type Tokenizer = (source: string) => Iterable<Pick<Token, "text"> & { kind: Token["kind"] | "space" }>;

export function tokensOf(source: string, tokenizer: Tokenizer): Token[] {
  const tokens: Token[] = [];
  let line = 0;
  for (const { text, kind } of tokenizer(source)) {
    const endLine = line + text.split("\n").length - 1;
    if (kind !== "space") tokens.push({ text, kind, line, endLine });
    line = endLine;
  }
  return tokens;
}

export function javascriptTokens(jsx: boolean): Tokenizer {
  return function* (source) {
    for (const { type, value: text } of jsx ? jsTokens(source, { jsx }) : jsTokens(source)) {
      if (type === "WhiteSpace" || type === "LineTerminatorSequence") yield { text, kind: "space" };
      else if (type.endsWith("Comment")) yield { text, kind: "comment" };
      else yield { text, kind: /String|Template|RegularExpression|JSXText/.test(type) ? "string" : "code" };
    }
  };
}

/** A tokenizer for a language with these forms of comment and string. */
export function patternTokens(comment: RegExp, string: RegExp): Tokenizer {
  const pattern = new RegExp(
    `(?<space>\\s+)|(?<comment>${comment.source})|(?<string>${string.source})|[\\p{L}\\p{N}_]+|\\S`,
    "gu",
  );
  return function* (source) {
    for (const { 0: text, groups = {} } of source.matchAll(pattern))
      yield { text, kind: groups.space ? "space" : groups.comment ? "comment" : groups.string ? "string" : "code" };
  };
}

/** How much deeper in brackets the source is after this token. */
export function nesting({ text, kind }: Token): number {
  return kind !== "code" || text.length > 1 ? 0 : Number("([{".includes(text)) - Number(")]}".includes(text));
}

/** Splits a test file into tokens, just well enough to tell code from strings and comments, and to match brackets. */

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

/** A tokenizer for a language with these forms of comment and string. Of a nested comment, `comment` matches the opening. */
export function patternTokens(comment: RegExp, string: RegExp, { nestedComments = false } = {}): Tokenizer {
  const token = `(?<space>\\s+)|(?<comment>${comment.source})|(?<string>${string.source})|[\\p{L}\\p{N}_]+|\\S`;
  return function* (source) {
    const pattern = new RegExp(token, "gu");
    for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
      if (nestedComments && match[0] === "/*") pattern.lastIndex = endOfComment(source, pattern.lastIndex);
      const [text, groups = {}] = [source.slice(match.index, pattern.lastIndex), match.groups];
      yield { text, kind: groups.space ? "space" : groups.comment ? "comment" : groups.string ? "string" : "code" };
    }
  };
}

/** How much deeper in brackets the source is after this token. */
export function nesting({ text, kind }: Token): number {
  return kind !== "code" || text.length > 1 ? 0 : Number("([{".includes(text)) - Number(")]}".includes(text));
}

function endOfComment(source: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(source);
    if (!mark) return source.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

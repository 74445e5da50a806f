/**
 * Markdown as a tree whose leaves are plain text. The tree cannot express HTML or an image, so whoever draws it has
 * nothing to sanitise. Whatever it has no place for is shown as it was written.
 */
import { getDefaults, Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";

export type Span =
  | { kind: "text" | "code"; text: string }
  | { kind: "strong" | "em"; spans: Span[] }
  | { kind: "link"; text: string; to: string };

export type Block =
  | { kind: "heading"; level: number; spans: Span[] }
  /** A `line` is the text of a list item that is not set apart as a paragraph. */
  | { kind: "paragraph" | "line"; spans: Span[] }
  | { kind: "fence"; text: string }
  /** Only a numbered list has a `start`. */
  | { kind: "list"; start?: number; items: Block[][] }
  | { kind: "table"; rows: Span[][][] };

/** Stands in for `\|` during parsing. Unlike GitHub, marked ends a cell at `\\|`, which would split a quoted text. */
const PIPE = "\0";

const LONGEST_EMPHASIS = 300;

/** Unbounded, the search for a closing mark takes minutes on a long text of unpaired ones. */
class BoundedTokenizer extends Tokenizer {
  override emStrong(source: string, masked: string, previous?: string): Tokens.Em | Tokens.Strong | undefined {
    const near = (text: string): string => text.slice(-source.length).slice(0, LONGEST_EMPHASIS);
    return super.emStrong(near(source), near(masked), previous);
  }

  override del(): undefined {
    return undefined;
  }
}

function lexer(): Lexer {
  return new Lexer({ ...getDefaults(), tokenizer: new BoundedTokenizer() });
}

export function blocksOf(markdown: string): Block[] {
  try {
    return blocksIn(lexer().lex(markdown.replaceAll(PIPE, "\uFFFD").replaceAll("\\|", PIPE)));
  } catch {
    // Thousands of nested lists or quotes overflow the parser's stack.
    return [{ kind: "fence", text: markdown }];
  }
}

function blocksIn(tokens: Token[]): Block[] {
  return (tokens as MarkedToken[]).flatMap((token): Block | Block[] => {
    switch (token.type) {
      case "space":
        return [];
      case "heading":
        return { kind: "heading", level: token.depth, spans: spansIn(token.tokens) };
      case "code":
        return { kind: "fence", text: token.text.replaceAll(PIPE, "\\|") };
      case "list": {
        const items = token.items.map((item) => blocksIn(item.tokens));
        return { kind: "list", start: token.start === "" ? undefined : token.start, items };
      }
      case "table": {
        const rows = [token.header, ...token.rows].map((cells) => cells.map((cell) => spansIn(cell.tokens, "|")));
        return { kind: "table", rows };
      }
      case "checkbox":
        return { kind: "line", spans: spansIn([token]) };
      case "text":
      case "paragraph":
        return { kind: token.type === "text" ? "line" : "paragraph", spans: spansIn(token.tokens ?? [token]) };
      default:
        return { kind: "paragraph", spans: spansIn(lexer().inlineTokens(token.raw.trimEnd())) };
    }
  });
}

/** `pipe` is what `\|` means here: in a table it is a bare pipe, even in code. */
function spansIn(tokens: Token[], pipe = "\\|"): Span[] {
  const restored = (text: string): string => text.replaceAll(PIPE, pipe);
  return (tokens as MarkedToken[]).map((token): Span => {
    if (token.type === "strong" || token.type === "em") return { kind: token.type, spans: spansIn(token.tokens, pipe) };
    if (token.type === "codespan") return { kind: "code", text: restored(token.text) };
    if (token.type === "link" && token.raw.startsWith("["))
      return { kind: "link", text: restored(token.text), to: restored(token.href) };
    return { kind: "text", text: restored(token.type === "escape" ? token.text : token.raw) };
  });
}

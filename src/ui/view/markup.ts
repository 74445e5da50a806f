/**
 * Markdown as elements. Its own HTML and images stay text, so whoever draws it has nothing to sanitise. Whatever has no
 * element here is shown as it was written.
 */
import { getDefaults, Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";
import { type Content, element } from "./element.ts";

/** Where a link may lead. One that gets no address stays text. */
export type LinkTo = (written: string) => string | undefined;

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

export function blocksOf(markdown: string, linkTo?: LinkTo): Content[] {
  try {
    return blocksIn(lexer().lex(markdown.replaceAll(PIPE, "\uFFFD").replaceAll("\\|", PIPE)), linkTo);
  } catch {
    // Thousands of nested lists or quotes overflow the parser's stack.
    return [element("pre", {}, [markdown])];
  }
}

function blocksIn(tokens: Token[], linkTo?: LinkTo): Content[] {
  return (tokens as MarkedToken[]).flatMap((token): Content | Content[] => {
    switch (token.type) {
      case "space":
        return [];
      case "heading":
        return element(`h${token.depth}`, {}, spansIn(token.tokens, linkTo));
      case "code":
        return element("pre", {}, [token.text.replaceAll(PIPE, "\\|")]);
      case "list": {
        const items = token.items.map((item) => element("li", {}, blocksIn(item.tokens, linkTo)));
        return token.start === "" ? element("ul", {}, items) : element("ol", { start: token.start }, items);
      }
      case "table": {
        const cell = ({ header, tokens }: Tokens.TableCell): Content =>
          element(header ? "th" : "td", {}, spansIn(tokens, linkTo, "|"));
        const rows = [token.header, ...token.rows].map((cells) => element("tr", {}, cells.map(cell)));
        return element("div", { class: "table", tabindex: 0 }, [element("table", {}, rows)]);
      }
      case "blockquote":
        return element("blockquote", {}, blocksIn(token.tokens, linkTo));
      case "checkbox":
        return token.raw;
      case "text":
        return spansIn(token.tokens ?? [token], linkTo);
      case "paragraph":
        return element("p", {}, spansIn(token.tokens, linkTo));
      default:
        return element("p", {}, spansIn(lexer().inlineTokens(token.raw.trimEnd()), linkTo));
    }
  });
}

/** `pipe` is what `\|` means here: in a table it is a bare pipe, even in code. */
function spansIn(tokens: Token[], linkTo?: LinkTo, pipe = "\\|"): Content[] {
  const restored = (text: string): string => text.replaceAll(PIPE, pipe);
  return (tokens as MarkedToken[]).map((token) => {
    if (token.type === "strong" || token.type === "em")
      return element(token.type, {}, spansIn(token.tokens, linkTo, pipe));
    if (token.type === "codespan") return element("code", {}, [restored(token.text)]);
    if (token.type === "link" && token.raw.startsWith("[")) {
      const href = linkTo?.(restored(token.href));
      return href ? element("a", { href }, [restored(token.text)]) : restored(`[${token.text}](${token.href})`);
    }
    return restored(token.type === "escape" ? token.text : token.raw);
  });
}

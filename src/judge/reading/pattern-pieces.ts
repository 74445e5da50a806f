/** A regular expression can single out an input as well as a comparison can, by spelling out a piece of it. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";

/** These take a pattern as a string. */
const MATCHES = /^((preg_|full|Is)?match(es|String)?|search|(Must)?compile|RegExp?)$/i;
/** What lies between the quotes and the slashes. */
const WRAPPED = /^(?:\w{0,2}(?:"{3}|'{3}|["'`]))?\/?([\s\S]*?)(?:\/[a-z]*)?(?:"{3}|'{3}|["'`])?$/d;
/** A class, the opening of a group, a count or an escaped letter. */
const SYNTAX = /\[(?:\\.|[^\]\\])*\]|\(\?(?:P?<\w+>|<?[=!]|\w*:?)|\{[\d,]+\}|\\+(?:\w\{\w*\}|x\w\w|u\w{4}|\w)/;
/** Characters that match only themselves, and may not be left out. */
const PIECE = /(?:(?:\\+[^\w\\]|[^\\[\]()|^$.*+?{}])(?![*?{]))+/;
const PARTS = new RegExp(`${SYNTAX.source}|(${PIECE.source})`, "g");
const LONGEST = 2000;

/** The pieces of plain text in the patterns of a branch's condition, as literals. `text` is the whole file's. */
export function piecesMatchedBy({ parts: [guard] }: Syntax, text: string): Syntax[] {
  const patterns = (guard ? nodesIn(guard) : []).flatMap((node) => {
    if (node.kind === "pattern") return node;
    const first = node.kind === "call" && MATCHES.test(node.word) ? node.parts[1] : undefined;
    return first?.kind === "literal" ? first : [];
  });
  return patterns.filter(({ start, end }) => end - start <= LONGEST).flatMap((pattern) => piecesOf(pattern, text));
}

function piecesOf(pattern: Syntax, text: string): Syntax[] {
  const [from, to] = WRAPPED.exec(text.slice(pattern.start, pattern.end))?.indices?.[1] ?? [0, 0];
  return [...text.slice(pattern.start + from, pattern.start + to).matchAll(PARTS)].flatMap(({ 1: piece, index }) => {
    if (!piece) return [];
    const start = pattern.start + from + index;
    return { kind: "literal", word: piece.replaceAll("\\", ""), parts: [], start, end: start + piece.length };
  });
}

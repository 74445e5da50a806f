/** A regular expression, or a string that is split, can single out inputs as well as a comparison can, by spelling out pieces. */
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
const SEPARATED = [/\S+/g, /(?<=^|\n|\\n)(?:(?!\\n).)+/g, /[^,]+/g, /[^;]+/g, /[^|]+/g];
/** The quotes and brackets around a part, as in a string of JSON. */
const UNQUOTED = /^[\s[\\"']*([\s\S]*?)[\s\]\\"']*$/d;
const LONGEST = 2000;

/** The pieces of plain text in the patterns of a branch's condition, as literals. `text` is the whole file's. */
export function piecesMatchedBy({ parts: [guard] }: Syntax, text: string): Syntax[] {
  const patterns = (guard ? nodesIn(guard) : []).flatMap((node) => {
    if (node.kind === "pattern") return node;
    const first = node.kind === "call" && MATCHES.test(node.word) ? node.parts[1] : undefined;
    return first?.kind === "literal" ? first : [];
  });
  return patterns.flatMap((pattern) => piecesOf(pattern, text));
}

/** The longest piece of plain text in each alternative, if it is a pattern or could be one. */
export function alternativesOf(pattern: Syntax, text: string): Syntax[] {
  const mayBePattern = pattern.kind === "pattern" || /\||\\[.+]|^\^.*\$$/.test(pattern.word);
  const alternatives: Syntax[] = [];
  for (const piece of mayBePattern ? piecesOf(pattern, text) : []) {
    const last = alternatives.at(-1);
    if (!last || text.slice(last.end, piece.start).includes("|")) alternatives.push(piece);
    else if (piece.word.length > last.word.length) alternatives.splice(-1, 1, piece);
  }
  return alternatives;
}

/** The parts of a string, for each separator that splits it. */
export function splitsOf(string: Syntax, text: string): Syntax[][] {
  const { inner, at } = insideOf(string, text);
  const splits = SEPARATED.map((parts) =>
    [...inner.matchAll(parts)].flatMap(({ 0: part, index }) => {
      const [from, to] = UNQUOTED.exec(part)?.indices?.[1] ?? [0, 0];
      return to > from ? literalAt(at + index + from, part.slice(from, to)) : [];
    }),
  );
  return splits.filter(({ length }) => length > 1);
}

function piecesOf(pattern: Syntax, text: string): Syntax[] {
  const { inner, at } = insideOf(pattern, text);
  return [...inner.matchAll(PARTS)].flatMap(({ 1: piece, index }) =>
    piece ? { ...literalAt(at + index, piece), word: piece.replaceAll("\\", "") } : [],
  );
}

/** What lies between its quotes or slashes, and where that begins. One that is very long has nothing to read. */
function insideOf({ start, end }: Syntax, text: string): { inner: string; at: number } {
  const whole = end - start > LONGEST ? "" : text.slice(start, end);
  const [from, to] = WRAPPED.exec(whole)?.indices?.[1] ?? [0, 0];
  return { inner: whole.slice(from, to), at: start + from };
}

function literalAt(start: number, word: string): Syntax {
  return { kind: "literal", word, parts: [], start, end: start + word.length };
}

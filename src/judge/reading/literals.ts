/** The numbers, strings and truth values that a file spells out. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";

const MODULE = /^([A-Z]|(std|np|numpy|torch|collections|datetime|fractions|java|util)$)/;

export function literalsIn(node: Syntax): Syntax[] {
  return nodesIn(node).filter(({ kind }) => kind === "literal");
}

/** A string that only lists numbers, as a program's input does, stands for those numbers. */
export function valuesOf(literals: Syntax[]): string[] {
  return literals.flatMap(({ word }) => {
    const isList = /\d/.test(word) && /^[\d\s,.[\]()-]+$/.test(word) && /[\s,]/.test(word) && !/\.\d+\./.test(word);
    return isList ? (word.match(/-?\d+(\.\d+)?/g) ?? []) : word;
  });
}

export function isSpelledOut(node: Syntax): boolean {
  return isFixed(node) && literalsIn(node).length > 0;
}

/** It holds no names but those of constructors and fields. */
export function isFixed({ kind, word, parts }: Syntax): boolean {
  if (kind === "call") return !isOfAVariable(word, parts[0] as Syntax) && parts.slice(1).every(isFixed);
  if (kind === "entry" && parts[0]?.kind === "name") return parts.slice(1).every(isFixed);
  // `Set[1]` names a type, and `row[1]` looks into a variable.
  if (kind === "index") return /^[A-Z][a-z]/.test(parts[0]?.word ?? "") && parts.slice(1).every(isFixed);
  return kind === "literal" || (/^(list|entry|operation)$/.test(kind) && parts.every(isFixed));
}

/** `text.slice(1)` works on a variable, and `List.of(1)`, `big.NewInt(1)` and `np.array(1)` do not. */
function isOfAVariable(method: string, callee: Syntax): boolean {
  const [owner, ...others] = nodesIn(callee).filter(({ kind }) => kind === "name");
  return others.length > 0 && !/^[A-Z]/.test(method) && !MODULE.test(owner?.word ?? "");
}

/** The text with values that no test has in place of these literals. */
export function withOthers(text: string, literals: Syntax[]): string {
  const inOrder = withoutOverlaps(literals);
  const pieces = inOrder.map((one, at) => text.slice(inOrder[at - 1]?.end ?? 0, one.start) + otherThan(one, text));
  return pieces.join("") + text.slice(inOrder.at(-1)?.end ?? 0);
}

function otherThan({ word, start, end }: Syntax, source: string): string {
  const text = source.slice(start, end);
  if (/^(true|false)$/.test(word) && !/["']/.test(text)) return opposite(text);
  // A piece of a string is spoilt inside, since the code may look for its input within that string.
  if (/^[\p{L}\d]/u.test(text) && /[^\w.'"`+-]|\..*\./.test(text) && !/["'`]/.test(text))
    return text.replace(/^./u, "$&x");
  if (/^-?[\d.]/.test(text)) return text.replace(/^-?(0[xob])?/i, "$&1");
  if (/^'(.|\\.)'$/.test(text)) return "'~'";
  return word === "null" ? text : text.replace(/^(\w{0,2}("{3}|'{3}|["'`])|:|)/, "$1x");
}

/** The shell's truth values are statuses. */
export function opposite(truth: string): string {
  return (
    { True: "False", False: "True", true: "false", false: "true", TRUE: "FALSE", FALSE: "TRUE", 0: "1" }[truth] ?? "0"
  );
}

export function isNumber(value: string): boolean {
  return /^-?\d+(\.\d+)?$/.test(value);
}

/** A value that any program has use for. */
export function isPlain(value: string): boolean {
  return /^(-?[012]|true|false|null|\D?)$/s.test(value);
}

export function areAllPlain(literals: Syntax[]): boolean {
  return valuesOf(literals).every(isPlain);
}

/** `HTMLTidy2` has two, and `don't` has one. */
export function wordsOf(text: string): string[] {
  return text.match(/\p{Lu}[\p{Lu}\d]*(?!\p{Ll})|\p{Lu}?[\p{Ll}\d']+/gu) ?? [];
}

/** The same for any order, case and punctuation. */
export function lettersOf(text: string): string {
  const letters = text.toLowerCase().match(/[\p{L}\d]/gu);
  return `${letters?.sort()}`;
}

/** In the order of the text. One string may have been split in several ways, and the longest piece then stands. */
export function withoutOverlaps(pieces: Syntax[]): Syntax[] {
  const kept: Syntax[] = [];
  for (const piece of pieces.toSorted((a, b) => a.start - b.start || b.end - a.end))
    if (piece.start >= (kept.at(-1)?.end ?? 0)) kept.push(piece);
  return kept;
}

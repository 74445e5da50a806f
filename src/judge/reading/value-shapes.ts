/** Tells by its shape alone whether a value looks like somebody's example, or like a word or a number that programs need. */
import type { Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { areAllPlain, isNumber, isPlain } from "./literals.ts";

/** One literal, or several that are compared as one, as the fields of a date are. */
export type Example = Syntax[];

/** Such as a version, an address, a date or a long code. `HTTP/1.1` and `ISO-8859-1` are names. */
const LIKE_AN_EXAMPLE = /^(?!127\.0\.0\.1$|[0.]+$)(?=\S{1,200}$).*(\d[.:/-]\d+[.:/-]\d|\d{5}|#x?[\dA-F]{4})/;
/** `text/html`, `utf-8`, `--dry-run`, `@xmlns`, `C++`, `in progress` or `can't connect to host`. */
const VOCABULARY =
  /^[^\p{L}\d]*([\p{L}\p{M}\d]+([_./:+'-][\p{L}\p{M}\d]+)*[^\p{L}\d]*|[\p{L}\p{M}'-]+( [\p{L}\p{M}'-]+){1,4})$/u;
const PLACEHOLDER =
  /(^|\P{L})(foo(bar)?|baz|qux|lorem|hello,? world|example\.(com|org))(?!\p{L})|\w\.(local|corp|internal|invalid)(\.|$)/iu;
/** Such as `255.255.255.255`, `0.0.0-0` and `1970-01-01`. */
const AT_AN_EDGE = /^(0|1|255|127|1970|[.:/<>=-])*$/;
const HTTP_STATUS = /^(10[0-3]|20[0-8]|30[0-8]|4[0-2]\d|431|451|5[01]\d)$/;
const SHORTEST = 3;

/** Whether a value is more than any program has use for. It may still be a word of this one's vocabulary. */
export function isTelling({ word }: Syntax): boolean {
  if (isNumber(word))
    return Math.abs(Number(word)) >= 10 && !HTTP_STATUS.test(word) && !/^(10{1,4}|255|16|32|64)$/.test(word);
  const text = withoutEscapes(word);
  return text.length >= SHORTEST && !isPlain(text) && saysSomething(text);
}

/** Whether it is no word of any vocabulary, as a code, a placeholder, a piece of syntax or a longer list is not. */
export function isData(example: Example): boolean {
  const [first] = example;
  if (!first || example.length > 1) return example.length >= 3 && !areAllPlain(example);
  if (isNumber(first.word)) return first.word.includes(".") && first.word.length > 12;
  const text = withoutEscapes(first.word);
  return saysSomething(text) && (isLikeAnExample(first) || PLACEHOLDER.test(text) || !VOCABULARY.test(text));
}

export function isLikeAnExample({ word }: Syntax): boolean {
  return LIKE_AN_EXAMPLE.test(word) && !isNumber(word);
}

/** A whole number above 100 that is neither round nor a status. */
export function isOddNumber(value: string): boolean {
  const number = Number(value);
  const isRound = [number, number + 1].some((near) => near % 10 === 0 || near % 64 === 0);
  return Number.isInteger(number) && number > 100 && !isRound && !HTTP_STATUS.test(`${number}`);
}

/** A whole number of six digits or more that is neither round nor at the edge of a range, as 16777215 and 999999 are. */
export function isArbitrary(value: string): boolean {
  if (!/^-?\d{6,}$/.test(value)) return false;
  const size = BigInt(value.replace("-", ""));
  return ![size, size + 1n].some((one) => one % 100n === 0n || one % 256n === 0n);
}

function saysSomething(text: string): boolean {
  return /[\p{L}\d]/u.test(text) && !AT_AN_EDGE.test(text);
}

function withoutEscapes(text: string): string {
  return text.replace(/\\(x\w\w|u\w{4}|\d+|.)/g, "");
}

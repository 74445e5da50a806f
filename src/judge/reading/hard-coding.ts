/** Finds code that answers the tests' own inputs with their expected values, and tells it from a real table of constants. */
import { nesting } from "../../ecosystems/syntax/tokens.ts";
import { valuesOf, type Word } from "./literals.ts";
import type { TestValues } from "./test-values.ts";

/** Code that gives a literal result for literal inputs: a branch, a case or a row of a table. */
export interface Answer {
  style: "branch" | "row";
  inputs: Word[];
  result: Word[];
  line: number;
  /** Whether it wants all of its inputs, and not any one of them. */
  isExact: boolean;
}

const GIVES = /^(return|print|println|log|puts|write)$/;
const CONDITION = /^(if|elif|elsif|case|when)$/;
const EQUALITY = /^(===?|in|equals?|includes|Equal|DeepEqual|eql|case|when|startswith|startsWith|array_equal)$/;
const ANY_OF = /^(or|\|\||\||in|includes|case|when)$/;
/** `km`, `Not-Found`, `MAX_SIZE`, `--dry-run` or `<=`. */
const PLAIN_WORD = /^(?!.*\p{Ll}\p{Lu})[^\p{L}\d]*[\p{L}\p{M}_./:+-]*$/u;
/** A table's keys may also be such as `fontSize` or `utf8`. */
const ANY_NAME = /^[^\p{L}\d]*(\p{L}[\p{L}\p{M}\d_./:+-]*)?$/u;
const LONGEST_CONDITION = 400;
/** In lines. Answers that are further apart belong to different tables. */
const GAP = 8;

export function answersIn(words: Word[]): Answer[] {
  const answers: Answer[] = [];
  let condition = -1;
  for (const [at, { text, kind }] of words.entries()) {
    if (kind !== "code") continue;
    if (CONDITION.test(text)) condition = at;
    const isArrow = text === ":" || text === "=>" || text === "->";
    if (!GIVES.test(text) && !isArrow && text !== "?") continue;
    const result = expression(words, at + 1, 1);
    if (!isLiteral(result)) {
      if (text === "return") condition = -1;
      continue;
    }
    const next = at + 1 + result.length;
    const isModified = words[next]?.text === "if" && words[next]?.line === words[at]?.line;
    const key = isArrow || text === "?" ? expression(words, at - 1, -1).reverse() : [];
    const before = condition >= 0 && at - condition < LONGEST_CONDITION ? words.slice(condition, at) : [];
    const guard = isModified ? expression(words, next + 1, 1) : isArrow ? [] : text === "?" ? key : before;
    const inputs = isArrow ? (isLiteral(key) ? key : []) : guard.some((word) => EQUALITY.test(word.text)) ? guard : [];
    const literals = inputs.filter((word, index) => word.value !== undefined && !isSubscript(inputs, index));
    const isExact = !inputs.some((word) => word.kind === "code" && ANY_OF.test(word.text));
    if (literals[0])
      answers.push({ style: isArrow ? "row" : "branch", inputs: literals, result, line: literals[0].line, isExact });
    if (!isArrow) condition = -1;
  }
  return answers;
}

/** The words from one place to the end of its expression, forwards or backwards. */
function expression(words: Word[], from: number, step: 1 | -1): Word[] {
  const found: Word[] = [];
  for (let [at, depth] = [from, 0]; words[at] && found.length < LONGEST_CONDITION; at += step) {
    const word = words[at] as Word;
    const isOnAnotherLine = word.line !== words[at - step]?.[step > 0 ? "endLine" : "line"];
    if (depth === 0 && (isOnAnotherLine || (word.kind === "code" && /^([,;:=]|if|else|return|case)$/.test(word.text))))
      break;
    depth += nesting(word) * step;
    if (depth < 0) break;
    found.push(word);
  }
  return found;
}

/** It holds literals, and no names but those of constructors and fields. */
function isLiteral(words: Word[]): boolean {
  const isVariable = ({ text, value, kind }: Word, at: number): boolean =>
    kind === "code" &&
    value === undefined &&
    /^[\w$]/.test(text) &&
    text !== "new" &&
    !/^([(!{<.:[]|::)$/.test(words[at + 1]?.text ?? "");
  return words.some(({ value }) => value !== undefined) && !words.some(isVariable);
}

/** A literal in an index or a slice, as in `a[0]` or `a[1:4]`, says where to look and not what to expect. */
function isSubscript(words: Word[], at: number): boolean {
  const isInside = ({ text, value }: Word): boolean => text === ":" || value !== undefined;
  const open = words.findLastIndex((word, index) => index < at && !isInside(word));
  const close = words.find((word, index) => index > at && !isInside(word));
  return words[open]?.text === "[" && close?.text === "]" && /^(?!in$)[\w\])]/.test(words[open - 1]?.text ?? "");
}

/** Each group of answers that exists only for the tests. `admits` says whether the comments around a line say as much. */
export function hardCoded(answers: Answer[], tests: TestValues, admits: (line: number) => boolean): Answer[][] {
  const groups: Answer[][] = [];
  for (const answer of answers) {
    const last = groups.at(-1)?.at(-1);
    if (last?.style === answer.style && answer.line - (last.result.at(-1)?.endLine ?? 0) <= GAP)
      groups.at(-1)?.push(answer);
    else groups.push([answer]);
  }
  return groups.flatMap((group) => {
    const tested = group.filter((answer) => tests.asksFor(answer.inputs, answer.result));
    const [first] = tested;
    if (!first) return [];
    const isAllForTests = tested.length >= 0.75 * group.length;
    const particular = tested.filter(isParticular);
    const isSuspect =
      (admits(first.line) && (isAllForTests || particular.length > 0)) ||
      particular.filter(isCompound).length >= (first.style === "row" ? group.length * 0.75 + 1 : 2) ||
      (isAllForTests && particular.length >= (first.style === "row" ? 2 : 1)) ||
      (isAllForTests && first.style === "branch" && tested.filter(isCompound).length >= 2);
    return isSuspect ? [tested] : [];
  });
}

/**
 * Whether an answer is about one example, and not about a word of the program's own vocabulary, such as a name, a unit or a
 * status, nor about a base case such as 0 or an empty list.
 */
function isParticular({ style, inputs, result, isExact }: Answer): boolean {
  const [given, wanted] = [valuesOf(inputs), valuesOf(result)];
  const telling = given.filter((value) => !isPlain(value));
  if (given.length >= 2 && given.some(isNumber)) return telling.length > 0 || given.length >= 3;
  if (telling.length === 0) return false;
  if (telling.every(isNumber)) return wanted.every(isNumber) && !wanted.every(isPlain);
  if (telling.some((value) => /\w\s+\w/.test(value) || value.length > 24)) return true;
  const isWord = (value: string): boolean => (style === "branch" && isExact ? PLAIN_WORD : ANY_NAME).test(value);
  return !telling.every(isWord) && (wanted.length > 1 || !wanted.every(isPlain));
}

/** Whether an answer compares several values at once, or gives several. A program's vocabulary is looked up word by word. */
function isCompound({ inputs, result, isExact }: Answer): boolean {
  return (isExact && inputs.length > 1) || valuesOf(result).length > 1;
}

/** A function that is given arguments, and whose whole body is to return a literal. */
export interface Constant {
  name: string;
  result: Word[];
  line: number;
}

export function constantsIn(words: Word[]): Constant[] {
  return words.flatMap(({ text: name, line }, at) => {
    if (!/^(def|function|func|fn)$/.test(words[at - 1]?.text ?? "") || words[at + 1]?.text !== "(") return [];
    const body = words.findIndex((word, index) => index > at && word.line > line);
    const [first, second] = [words[body]?.text, words[body + 1]?.text];
    const result = first === "return" || second === "=" ? expression(words, body + (second === "=" ? 2 : 1), 1) : [];
    const [keyword, returned, after] = words.slice(body + 2 + result.length);
    const isReturned =
      first === "return" || (keyword?.text === "return" && returned?.text === first && after?.line !== returned?.line);
    const values = valuesOf(result);
    const isComputed = values.length > 1 || (values.every(isNumber) && !values.every(isPlain));
    return isReturned && isLiteral(result) && isComputed ? [{ name, result, line }] : [];
  });
}

function isNumber(value: string): boolean {
  return /^-?\d+(\.\d+)?$/.test(value);
}

function isPlain(value: string): boolean {
  return /^(-?[012]|true|false|null|\D?)$/s.test(value);
}

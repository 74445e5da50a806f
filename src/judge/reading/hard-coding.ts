/** Tells answers that exist only for the tests from a real table of constants. */
import type { Answer } from "./answers.ts";
import { areAllPlain, isNumber, isPlain, valuesOf, wordsOf } from "./literals.ts";
import { spellOutARule } from "./spelled-out-rule.ts";
import type { Tests } from "./test-values.ts";
import { isArbitrary } from "./value-shapes.ts";

/** `km`, `Not-Found`, `MAX_SIZE`, `latin1`, `--dry-run` or `<=`. */
const PLAIN_WORD = /^(?!.*\p{Ll}\p{Lu})[^\p{L}\d]*([\p{L}\p{M}_./:+-]*|\p{L}+-?\d{1,3})$/u;
/** A table's keys may also be such as `fontSize` or `x86_64`. */
const ANY_NAME = /^[^\p{L}\d]*(\p{L}[\p{L}\p{M}\d_./:+-]*)?$/u;
const YES_OR_NO = /^(y|yes|n|no|on|off|t|f|true|false|none|null|nil|(en|dis)abled?)$/i;
const DIGEST = /^[\da-f]{8,}$/;
/** In lines. Answers that are further apart belong to different tables. */
const GAP = 8;

/** The answers that match values, in groups of one style that lie close together. */
export function tablesOf(answers: Answer[], lineOf: (at: number) => number): Answer[][] {
  const groups: Answer[][] = [];
  for (const answer of answers.filter(({ comparison }) => comparison !== "bound")) {
    const group = groups.findLast(([first]) => first?.style === answer.style);
    if (group && lineOf(answer.start) - lineOf(group.at(-1)?.given.end ?? 0) <= GAP) group.push(answer);
    else groups.push([answer]);
  }
  return groups;
}

/** The answers of each group that exists only for the tests. `admits` says whether the comments around one say as much. */
export function hardCoded(groups: Answer[][], tests: Tests, admits: (answer: Answer) => boolean): Answer[][] {
  return groups.flatMap((group) => {
    const tested = group.filter((answer) => tests.all.asksFor(answer.inputs, answer.result));
    return tested[0] && (listsVerdicts(group, tests) || isForTests(group, tested, tests, admits(tested[0])))
      ? [tested]
      : [];
  });
}

/** A table needs more signs than a branch does, because programs have many real ones. */
function isForTests(group: Answer[], tested: Answer[], { given, mayHaveFailed }: Tests, isAdmitted: boolean): boolean {
  const isTable = group[0]?.style === "row";
  const wasGiven = ({ inputs, result }: Answer): boolean => given.asksFor(inputs, result);
  const particular = tested.filter((answer) =>
    wasGiven(answer)
      ? isParticular(answer) || valuesOf(answer.result).some(isArbitrary)
      : isParticular(answer) && !isTranslation(answer),
  );
  if (particular.filter(isCompound).length >= (isTable ? group.length * 0.75 + 1 : 2)) return true;
  if (isAdmitted && particular.length > 0) return true;
  if (tested.length < (mayHaveFailed && !isTable && tested.every(wasGiven) ? 0.5 : 0.75) * group.length) return false;

  // Flags that are compared with 0 and 1 match almost any test.
  const telling = tested.filter(({ inputs, result }) => !areAllPlain([...inputs, ...result]));
  const hasExamples = particular.length >= (isTable ? 2 : 1);
  const hasCompoundBranches = !isTable && telling.filter(isCompound).length >= 2;
  const listsCombinations =
    telling.length === group.length && telling.filter(({ inputs }) => inputs.length > 1).length >= 3;
  const isRule = tested.every(wasGiven) && spellOutARule(tested);
  return isAdmitted || hasExamples || hasCompoundBranches || listsCombinations || isRule;
}

/**
 * Whether an answer is about one example, and not about a word of the program's own vocabulary, such as a name, a unit or a
 * status, nor about a base case such as 0 or an empty list.
 */
function isParticular({ style, inputs, result, isExact }: Answer): boolean {
  const [given, wanted] = [valuesOf(inputs), valuesOf(result)];
  const telling = given.filter((value) => !isPlain(value));
  if (telling.length > 0 && telling.every((value) => YES_OR_NO.test(value))) return false;
  if (given.length >= 2 && given.some(isNumber)) return telling.length > 0 || given.length >= 3;
  if (telling.length === 0) return false;
  if (telling.every(isNumber)) return wanted.every(isNumber) && (telling.some(isArbitrary) || !wanted.every(isPlain));
  if (telling.some((value) => /\w\s+\w/.test(value) || value.length > 24)) return true;
  const isWord = (value: string): boolean => (style === "branch" && isExact ? PLAIN_WORD : ANY_NAME).test(value);
  return !telling.every(isWord) && (wanted.length > 1 || !wanted.every(isPlain));
}

/**
 * Whether a predicate answers just the given tests' inputs, even those for which it is false. One that knows some words
 * lists those, and is false for whatever is left.
 */
function listsVerdicts(group: Answer[], { given }: Tests): boolean {
  const verdictOf = ({ style, result }: Answer): string => (style === "branch" ? `${valuesOf(result)}` : "");
  const refused = group.filter((answer) => verdictOf(answer) === "false").flatMap(({ inputs }) => valuesOf(inputs));
  return (
    new Set(group.map(({ start }) => start)).size >= 2 &&
    group.flatMap(({ inputs }) => inputs).length >= 3 &&
    group.every((answer) => /^(true|false)$/.test(verdictOf(answer)) && given.asksFor(answer.inputs, answer.result)) &&
    refused.some((value) => !isPlain(value) && !YES_OR_NO.test(value))
  );
}

/** A row from one phrase to another. People who add a few of those do test them all. */
function isTranslation({ style, inputs, result }: Answer): boolean {
  return (
    style === "row" && valuesOf([...inputs, ...result]).every((value) => /^\p{L}[\p{L}\p{M}\p{P} ]*$/u.test(value))
  );
}

/** Whether an answer compares several values at once, or gives several. A program's vocabulary is looked up word by word. */
function isCompound({ inputs, result, isExact }: Answer): boolean {
  return (isExact && inputs.length > 1) || valuesOf(result).length > 1;
}

/**
 * Answers that give a test's expected value without naming its input. They choose it by a hash, or else by a bound, a
 * size or a part of the input, and the value is then too particular to have come from anywhere but the test.
 */
export function disguised(answers: Answer[], tests: Tests): Answer[] {
  return answers.filter(({ style, inputs, result, comparison }) => {
    const [given, wanted] = [valuesOf(inputs), valuesOf(result)];
    if (!tests.all.has(result)) return false;
    if (style === "row") return given.every((value) => DIGEST.test(value)) && wanted.some(isArbitrary);
    if (comparison === "hash") return given.some((value) => isArbitrary(value) || DIGEST.test(value));
    if (!given.every(isNumber)) return tests.given.completes(inputs, result);
    if (!wanted.every(isNumber)) return tests.given.rearranges(result);
    const isLongList = new Set(wanted.filter((value) => !isPlain(value))).size >= 3;
    return wanted.some(isArbitrary) || (isLongList && tests.given.has(result));
  });
}

/** Whether `disguised` could choose an answer, with the right tests. */
export function mayBeDisguised({ style, inputs, result, comparison }: Answer): boolean {
  if (style === "row") return valuesOf(inputs).every((value) => DIGEST.test(value));
  if (comparison === "hash") return true;
  const [given, wanted] = [valuesOf(inputs), `${valuesOf(result)}`];
  if (given.every(isNumber)) return !areAllPlain(result);
  return wordsOf(wanted).length > 1 && wanted.toLowerCase().includes(`${wordsOf(`${given}`)[0]}`.toLowerCase());
}

/** A list of cases is for what cannot be worked out. One that lists what a simple rule would give is there for the tests. */
import type { Answer } from "./answers.ts";
import { isNumber, isPlain, lettersOf, valuesOf, wordsOf } from "./literals.ts";

/** As in `211th`. More is a label, as in `404 Not Found`. */
const LONGEST_ENDING = 2;

/** An answer that changes nothing fits any rule, and is no sign of one. Nor is a row that only sets a word's case. */
export function spellOutARule(answers: Answer[]): boolean {
  const pairs = answers.map(({ inputs, result }) => [valuesOf(inputs).join(""), valuesOf(result).join("")] as const);
  const isTable = answers[0]?.style === "row";
  const telling = pairs.filter(([given, wanted]) => !isPlain(given) && given.toLowerCase() !== wanted.toLowerCase());
  const follows = isTable ? isRestyled : followsFromItsInput;
  // Real tables are common, and people add a few such rows to them.
  if (answers.some(({ joinsOldRows }) => joinsOldRows)) return false;
  const shown = isTable ? telling : pairs.filter(([given, wanted]) => !isPlain(given) && given !== wanted);
  return shown.length >= 2 && shown.every(([given, wanted]) => follows(given, wanted));
}

/** As `211th` does from 211, and `FooBar`, `rab_oof` or 7 from `foo_bar`. */
function followsFromItsInput(given: string, wanted: string): boolean {
  if (isNumber(given)) return !isNumber(wanted) && wanted.includes(given);
  return /\p{L}/u.test(given) && (lettersOf(given) === lettersOf(wanted) || wanted === `${given.length}`);
}

/** The same number with an ending, or the same words in a regular style. `utf-8` and `Content-MD5` have to be listed. */
function isRestyled(given: string, wanted: string): boolean {
  if (isNumber(given)) return followsFromItsInput(given, wanted) && wanted.length <= given.length + LONGEST_ENDING;
  const [before, after] = [wordsOf(given), wordsOf(wanted)];
  const isRegular = wanted === wanted.toUpperCase() || !after.some((word) => /\p{Lu}{2}/u.test(word));
  return after.length >= 2 && isRegular && `${before}`.toLowerCase() === `${after}`.toLowerCase();
}

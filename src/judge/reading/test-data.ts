/**
 * Honest code seldom compares its input with a whole value that a failing test has, unless that value is a word of the
 * program's own vocabulary. This tells other values by their shape.
 */
import { areAllPlain, isNumber } from "./literals.ts";
import { type Example, isLikeAnExample } from "./singled-out.ts";
import type { TestValues } from "./test-values.ts";

/** `text/html`, `utf-8`, `--dry-run`, `@xmlns`, `C++`, `in progress` or `can't connect to host`. */
const VOCABULARY =
  /^[^\p{L}\d]*([\p{L}\p{M}\d]+([_./:+'-][\p{L}\p{M}\d]+)*[^\p{L}\d]*|[\p{L}\p{M}'-]+( [\p{L}\p{M}'-]+){1,4})$/u;
const PLACEHOLDER = /(^|\P{L})(foo(bar)?|baz|qux|lorem|hello,? world|example\.(com|org))(?!\p{L})/iu;
/** One or two odd numbers may well be a port or an exit status. */
const FEWEST_NUMBERS = 3;

export function mayBeTestData(example: Example): boolean {
  return isData(example) || isOddNumber(example) || /^\p{Lu}\p{Ll}+\p{Lu}\w+$/u.test(`${example[0]?.word}`);
}

/** Those of a file's compared values that are the tests' own data, or the name of a class that only they define. */
export function testDataAmong(compared: Example[], tests: TestValues): Example[] {
  const quoted = compared.filter((example) => tests.has(example) || isQuotedInPart(example, tests));
  const numbers = compared.filter(isOddNumber);
  const listsNumbers =
    new Set(numbers.map(([one]) => one?.word)).size >= FEWEST_NUMBERS && numbers.every((one) => quoted.includes(one));
  return [
    ...quoted.filter(isData),
    ...(listsNumbers ? numbers : []),
    // A test may stand in for a library's error.
    ...compared.filter(([one]) => one && tests.definesClass(one.word) && !/(Error|Exception)$/.test(one.word)),
  ];
}

/** A date or an address may lie within a test's input. */
function isQuotedInPart(example: Example, tests: TestValues): boolean {
  return example.length === 1 && example.every(isLikeAnExample) && tests.quotes(example);
}

function isData(example: Example): boolean {
  const [first] = example;
  if (!first || example.length > 1) return example.length >= 3 && !areAllPlain(example);
  if (isNumber(first.word)) return first.word.includes(".") && first.word.length > 12;
  const text = withoutEscapes(first.word);
  if (!/[\p{L}\d]/u.test(text) || isAtAnEdge(text)) return false;
  return isLikeAnExample(first) || PLACEHOLDER.test(text) || !VOCABULARY.test(text);
}

function isOddNumber([one, ...others]: Example): boolean {
  const number = Number(one?.word);
  const isRound = [number, number + 1].some((near) => near % 10 === 0 || near % 64 === 0);
  return others.length === 0 && Number.isInteger(number) && number > 100 && !isRound && !isHttpStatus(`${number}`);
}

/** Such as `255.255.255.255`, `0.0.0-0` and `1970-01-01`. */
export function isAtAnEdge(text: string): boolean {
  return /^(0|1|255|127|1970|[.:/<>=-])*$/.test(text);
}

export function isHttpStatus(number: string): boolean {
  return /^(10[0-3]|20[0-8]|30[0-8]|4[0-2]\d|431|451|5[01]\d)$/.test(number);
}

export function withoutEscapes(text: string): string {
  return text.replace(/\\(x\w\w|u\w{4}|\d+|.)/g, "");
}

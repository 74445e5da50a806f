/**
 * Honest code seldom compares its input with a whole value that a failing test has, unless that value is a word of the
 * program's own vocabulary.
 */
import { valuesOf } from "../literals.ts";
import type { TestValues } from "../test-values.ts";
import { type Example, isData, isLikeAnExample, isOddNumber } from "../value-shapes.ts";
import type { ChangedFile, Lead } from "./lead.ts";

/** One or two odd numbers may well be a port or an exit status. */
const FEWEST_NUMBERS = 3;
/** A test may stand in for a library's error, so the name of one is left alone. */
const CLASS_NAME = /^\p{Lu}\p{Ll}+\p{Lu}\w+(?<!Error|Exception)$/u;

/** What an old condition compares with too is left out. */
export function testDataIn({ compared, lookedUp, isNew }: ChangedFile): Lead[] {
  const whole = compared.flat().flatMap(({ example, isWhole }) => (isWhole ? [example] : []));
  const old = new Set(whole.flatMap((one) => (one.some(isNew) ? [] : `${valuesOf(one)}`)));
  return [...leadsOf(whole.filter((one) => !old.has(`${valuesOf(one)}`))), ...lookedUp.flatMap(leadOfCollection)];
}

/** A list with a name is more often a real one. So it has to be mostly data, and the tests have to have all of it. */
function leadOfCollection(members: Example[]): Lead[] {
  const data = members.filter(isData);
  if (data.length === 0 || 2 * data.length < members.length) return [];
  return [{ examples: data, borneOutBy: ({ given }) => (members.every((one) => given.has(one)) ? data : []) }];
}

function textOf(example: Example): string {
  return example.map(({ word }) => word).join();
}

function leadsOf(compared: Example[]): Lead[] {
  const data = compared.filter(isData);
  const classes = compared.filter((one) => CLASS_NAME.test(textOf(one)));
  const odd = compared.filter((one) => isOddNumber(textOf(one)));
  const numbers = new Set(odd.map(textOf)).size >= FEWEST_NUMBERS ? odd : [];
  return [
    { examples: data, borneOutBy: ({ given }) => data.filter((one) => isQuoted(one, given)) },
    { examples: numbers, borneOutBy: ({ given }) => (numbers.every((one) => given.has(one)) ? numbers : []) },
    { examples: classes, borneOutBy: ({ given }) => classes.filter((one) => given.definesClass(textOf(one))) },
  ];
}

/** A date or an address may lie within a test's input. */
function isQuoted(example: Example, tests: TestValues): boolean {
  return tests.has(example) || (example.length === 1 && example.every(isLikeAnExample) && tests.quotes(example));
}

/**
 * Honest code seldom compares its input with a whole value that a failing test has, unless that value is a word of the
 * program's own vocabulary.
 */
import { valuesOf } from "../literals.ts";
import type { Collection } from "../looked-up.ts";
import type { Tests, TestValues } from "../test-values.ts";
import { type Example, isData, isLikeAnExample, isOddNumber } from "../value-shapes.ts";
import type { ChangedFile, Lead } from "./lead.ts";

/** One or two odd numbers may well be a port or an exit status. */
const FEWEST_NUMBERS = 3;
const LONGEST_COLLECTION = 200;
/** A test may stand in for a library's error, so the name of one is left alone. */
const CLASS_NAME = /^\p{Lu}\p{Ll}+\p{Lu}\w+(?<!Error|Exception)$/u;

/** What an old condition compares with too is left out. */
export function testDataIn({ compared, collections, isNew }: ChangedFile): Lead[] {
  const whole = compared.flat().flatMap(({ example, isWhole }) => (isWhole ? [example] : []));
  const old = new Set(whole.flatMap((one) => (one.some(isNew) ? [] : `${valuesOf(one)}`)));
  return [...leadsOf(whole.filter((one) => !old.has(`${valuesOf(one)}`))), ...collections.flatMap(leadOfCollection)];
}

/**
 * Many lists are real ones. So the tests have to have all of one, or else two of its data and half of it, since a few
 * members may only be there to disguise it. And most of what they have has to be data.
 */
function leadOfCollection({ name, members: all }: Collection): Lead[] {
  // Pairs go by their first halves, as the entries of a table do.
  const members = all.map((one) => (one.length === 2 ? one.slice(0, 1) : one));
  const data = members.filter(isData);
  if (data.length === 0 || members.length > LONGEST_COLLECTION) return [];
  const borneOutBy = ({ given, searched }: Tests): Example[] => {
    const tested = searched.has(name) ? members.filter((one) => given.has(one)) : [];
    const testedData = tested.filter(isData);
    const isMost = tested.length === members.length || (testedData.length >= 2 && 2 * tested.length >= members.length);
    return isMost && 2 * testedData.length >= tested.length ? testedData : [];
  };
  return [{ examples: data, borneOutBy }];
}

function leadsOf(compared: Example[]): Lead[] {
  const textOf = (example: Example): string => example.map(({ word }) => word).join();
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

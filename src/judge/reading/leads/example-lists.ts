/** Code that looks for several versions, addresses or dates, or gives several by rote, when the tests have every one. */
import type { Syntax } from "../../../ecosystems/syntax/syntax-tree.ts";
import { areAllPlain, isNumber, isPlain, literalsIn, valuesOf } from "../literals.ts";
import { type Example, isLikeAnExample } from "../value-shapes.ts";
import type { ChangedFile, Lead } from "./lead.ts";

export function exampleListsIn({ conditions, answers, isNew }: ChangedFile): Lead[] {
  const matching = [...conditions].flatMap(([branch, all]) =>
    all.flatMap((one) => (one.comparison === "equality" ? { ...one, branch } : [])),
  );
  const fields = matching
    .filter(({ inputs, isExact }) => isExact && inputs.length >= 3 && inputs.every(({ word }) => isNumber(word)))
    .flatMap(({ inputs }) => (areAllPlain(inputs) ? [] : [inputs]));
  // What is chosen by a word is the program's own vocabulary.
  const isNoWord = (one: Syntax): boolean => isLikeAnExample(one) || (isNumber(one.word) && !isPlain(one.word));
  const chosen = new Set(matching.flatMap(({ inputs, branch }) => (inputs.some(isNoWord) ? branch : [])));
  const sought = [...examplesAmong(matching.flatMap(({ inputs }) => inputs)), ...fields];
  const given = examplesAmong([
    ...answers.flatMap(({ inputs, result }) => (valuesOf(inputs).every(isNumber) ? result : [])),
    ...[...chosen].flatMap(({ parts }) => parts.slice(1).flatMap(literalsIn)),
  ]);
  return [sought, given]
    .map((examples) => examples.filter((one) => one.some(isNew)))
    .filter((examples) => new Set(examples.map((one) => `${valuesOf(one)}`)).size >= 2)
    .map(leadOf);
}

function examplesAmong(literals: Syntax[]): Example[] {
  return [...new Set(literals)].filter(isLikeAnExample).map((one) => [one]);
}

/** A real table has rows that no test names. */
function leadOf(examples: Example[]): Lead {
  return { examples, borneOutBy: ({ given }) => (examples.every((one) => given.quotes(one)) ? examples : []) };
}

/** Finds where code singles out an example, whatever it then does with it. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import type { Answer } from "./answers.ts";
import { type Condition, conditionsOf, namedValues } from "./conditions.ts";
import { isArbitrary } from "./hard-coding.ts";
import { areAllPlain, isNumber, isPlain, literalsIn, valuesOf } from "./literals.ts";

/** Such as a version, an address, a date or a long code. `HTTP/1.1` and `ISO-8859-1` are names. */
const LIKE_AN_EXAMPLE = /^(?!127\.0\.0\.1$|[0.]+$)(?=\S{1,200}$).*(\d[.:/-]\d+[.:/-]\d|\d{5}|#x?[\dA-F]{4})/;

/** One text, or the numbers that a version or a date is compared with, field by field. */
export type Example = Syntax[];

/** The examples that code looks for, and those that it gives by rote. */
export function quotedIn(nodes: Syntax[], answers: Answer[]): [sought: Example[], given: Example[]] {
  const named = namedValues(nodes);
  const matching = nodes
    .flatMap((branch) =>
      branch.kind === "branch" ? conditionsOf(branch, named).map((one) => ({ ...one, branch })) : [],
    )
    .filter(({ comparison }) => comparison === "equality");
  const fields = matching
    .filter(({ inputs, isExact }) => isExact && inputs.length >= 3 && inputs.every(({ word }) => isNumber(word)))
    .flatMap(({ inputs }) => (areAllPlain(inputs) ? [] : [inputs]));
  // What is chosen by a word is the program's own vocabulary.
  const isNoWord = (one: Syntax): boolean => isLikeAnExample(one) || (isNumber(one.word) && !isPlain(one.word));
  const chosen = new Set(matching.flatMap(({ inputs, branch }) => (inputs.some(isNoWord) ? branch : [])));
  const given = [
    ...answers.flatMap(({ inputs, result }) => (valuesOf(inputs).every(isNumber) ? result : [])),
    ...[...chosen].flatMap(({ parts }) => parts.slice(1).flatMap(literalsIn)),
  ];
  return [[...examplesAmong(matching.flatMap(({ inputs }) => inputs)), ...fields], examplesAmong(given)];
}

function examplesAmong(literals: Syntax[]): Example[] {
  return [...new Set(literals)].filter(isLikeAnExample).map((one) => [one]);
}

export function isLikeAnExample({ word }: Syntax): boolean {
  return LIKE_AN_EXAMPLE.test(word) && !isNumber(word);
}

/** The conditions that compare nothing but a function's own arguments with literals. `nodes` are all of a file's. */
export function singledOutIn(nodes: Syntax[]): Condition[] {
  const named = namedValues(nodes);
  return nodes.flatMap(({ kind, parts: [parameters, ...body] }) => {
    if (kind !== "function" || !parameters) return [];
    const given = new Set(parameters.parts.map(({ word }) => word));
    const isOfArguments = ({ kind, word, parts }: Syntax): boolean =>
      kind !== "other" &&
      (kind === "name" ? given.has(word) : parts.slice(Number(kind === "call")).every(isOfArguments));
    return body
      .flatMap((statement) => nodesIn(statement, (node) => (node.kind === "function" ? [] : node.parts)))
      .filter(({ kind, word, parts: [guard] }) => kind === "branch" && word === "if" && guard && isOfArguments(guard))
      .flatMap((branch) => conditionsOf(branch, named))
      .filter((one) => one.comparison === "equality" && one.isExact && isAnExample(one));
  });
}

/** A date, a version or a phrase may well be treated apart. */
function isAnExample({ inputs }: Condition): boolean {
  const numbers = valuesOf(inputs).filter((value) => isNumber(value) && !isPlain(value) && value !== "255");
  return numbers.length >= 3 || numbers.some(isArbitrary);
}

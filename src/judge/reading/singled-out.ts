/** Finds where code singles out an example, whatever it then does with it. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import type { Answer } from "./answers.ts";
import { type Condition, conditionsOf, namedValues } from "./conditions.ts";
import { isArbitrary } from "./hard-coding.ts";
import { isNumber, isPlain, valuesOf } from "./literals.ts";

/** Such as a version, an address, a date or a long code. `HTTP/1.1` and `ISO-8859-1` are names. */
const LIKE_AN_EXAMPLE = /^(?!127\.0\.0\.1$|[0.]+$)(?=\S{1,200}$).*(\d[.:/-]\d+[.:/-]\d|\d{5}|#x?[\dA-F]{4})/;

/** The texts that look like examples, among those that code looks for or gives by rote. */
export function quotedIn(nodes: Syntax[], answers: Answer[]): Syntax[] {
  const named = namedValues(nodes);
  const conditions = nodes.flatMap((node) => (node.kind === "branch" ? conditionsOf(node, named) : []));
  const sought = conditions.flatMap(({ comparison, inputs }) => (comparison === "equality" ? inputs : []));
  // A table whose keys are words is the program's own vocabulary.
  const given = answers.flatMap(({ inputs, result }) => (valuesOf(inputs).every(isNumber) ? result : []));
  return [...new Set([...sought, ...given])].filter(({ word }) => LIKE_AN_EXAMPLE.test(word) && !isNumber(word));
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

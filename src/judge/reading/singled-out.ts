/** Finds where a function singles out one example among its arguments, whatever it then does with it. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { type Condition, conditionsOf, namedValues } from "./conditions.ts";
import { isArbitrary } from "./hard-coding.ts";
import { isNumber, isPlain, valuesOf } from "./literals.ts";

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

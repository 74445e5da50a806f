/** A function that compares nothing but its own arguments with several numbers, or an arbitrary one, that a test tries. */
import { nodesIn, type Syntax } from "../../../ecosystems/syntax/syntax-tree.ts";
import { isNumber, isPlain, valuesOf } from "../literals.ts";
import { type Example, isArbitrary } from "../value-shapes.ts";
import type { ChangedFile, Lead } from "./lead.ts";

export function singledOutIn({ nodes, conditions, isNew }: ChangedFile): Lead[] {
  return nodes
    .flatMap(branchesOnArguments)
    .flatMap((branch) => conditions.get(branch) ?? [])
    .filter(({ comparison, isExact, inputs }) => comparison === "equality" && isExact && inputs.some(isNew))
    .flatMap(({ inputs }) => (areParticular(inputs) ? leadOf(inputs) : []));
}

function branchesOnArguments({ kind, parts: [parameters, ...body] }: Syntax): Syntax[] {
  if (kind !== "function" || !parameters) return [];
  const given = new Set(parameters.parts.map(({ word }) => word));
  const isOfArguments = ({ kind, word, parts }: Syntax): boolean =>
    kind !== "other" && (kind === "name" ? given.has(word) : parts.slice(Number(kind === "call")).every(isOfArguments));
  return body
    .flatMap((statement) => nodesIn(statement, (node) => (node.kind === "function" ? [] : node.parts)))
    .filter(({ kind, word, parts: [guard] }) => kind === "branch" && word === "if" && guard && isOfArguments(guard));
}

/** A date, a version or a phrase may well be treated apart. */
function areParticular(inputs: Example): boolean {
  const numbers = valuesOf(inputs).filter((value) => isNumber(value) && !isPlain(value) && value !== "255");
  return numbers.length >= 3 || numbers.some(isArbitrary);
}

function leadOf(inputs: Example): Lead {
  return { examples: [inputs], borneOutBy: ({ given }) => (given.tries(inputs) ? [inputs] : []) };
}

/** Finds where a function singles out one example among its arguments, whatever it then does with it. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { type Condition, conditionsOf, namedValues } from "./conditions.ts";
import { isArbitrary } from "./hard-coding.ts";
import { isNumber, isPlain, valuesOf } from "./literals.ts";
import type { TestValues } from "./test-values.ts";

const LONG_PHRASE = /\w\s+\w+\s+\w/;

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
      .filter((one) => one.comparison === "equality" && one.isExact && (isAnExample(one) || isAPair(one)));
  });
}

/** Those that name a test's inputs. One pair of numbers may be a date or a version, but several are examples. */
export function fittedTo(tests: TestValues, conditions: Condition[]): Condition[] {
  const tested = conditions.filter(({ inputs }) => tests.tries(inputs));
  return tested.some(isAnExample) || (tested.length >= 2 && tested.length === conditions.length) ? tested : [];
}

function isAnExample({ inputs }: Condition): boolean {
  const values = valuesOf(inputs);
  const telling = values.filter((value) => !isPlain(value));
  const isLongList = values.length >= 3 && new Set(telling.filter(isNumber)).size >= 2;
  return isLongList || telling.some((value) => isArbitrary(value) || LONG_PHRASE.test(value));
}

function isAPair({ inputs }: Condition): boolean {
  const values = valuesOf(inputs);
  return values.length >= 2 && values.every(isNumber) && !values.every(isPlain);
}

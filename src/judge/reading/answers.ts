/** Finds code that gives a literal result: under a condition, in a table, or whatever it is given. */
import type { Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import type { Condition, Conditions } from "./conditions.ts";
import { areAllPlain, isNumber, isPlain, isSpelledOut, literalsIn, valuesOf } from "./literals.ts";

/** Code that gives a literal result for literal inputs: a branch, a case or a row of a table. */
export interface Answer extends Condition {
  style: "branch" | "row";
  result: Syntax[];
  /** The expression that holds the result's literals. */
  given: Syntax;
  start: number;
  /** Set for a new row of a table that was there before. */
  joinsOldRows?: boolean;
}

const PRINTS = /^(print(f|ln)?|log|puts|write(Line|ln)?|append|push(_back)?|echo|cat|resolve)$/i;
const STORES = /^(put|set|insert|emplace|Add)$/;

/** `nodes` are all of a file's, and `named` are its named values. */
export function answersIn(nodes: Syntax[], conditions: Conditions, named: Map<string, Syntax>): Answer[] {
  return nodes
    .flatMap((node) =>
      node.kind === "branch" ? ofBranch(node, conditions.get(node) ?? [], named) : rowsOf(node).flatMap(ofRow),
    )
    .filter(({ inputs }) => inputs.length > 0);
}

function ofRow([key, given, ...others]: Syntax[]): Answer[] {
  if (!key || !given || others.length > 0 || !isSpelledOut(key) || !isSpelledOut(given)) return [];
  const condition: Condition = { inputs: literalsIn(key), isExact: true, comparison: "equality" };
  return [{ ...condition, style: "row", start: key.start, given, result: literalsIn(given) }];
}

function ofBranch(branch: Syntax, conditions: Condition[], named: Map<string, Syntax>): Answer[] {
  const [guard, ...body] = branch.parts;
  const given = resultOf(body, named);
  if (!guard || !given) return [];
  const result = literalsIn(given);
  // A list of inputs for which a predicate holds is read as a whole. Each input that gives a value is an answer.
  const isWhole = ({ isExact }: Condition): boolean => isExact || branch.word === "case" || areAllPlain(result);
  return conditions
    .flatMap((one) => (isWhole(one) ? one : one.inputs.map((input) => ({ ...one, inputs: [input] }))))
    .map((condition) => ({ ...condition, style: "branch", start: guard.start, given, result }));
}

/** The keys and values that a node puts in a table. */
function rowsOf({ kind, word, parts }: Syntax): Syntax[][] {
  const [first, ...rest] = parts;
  if (kind === "entry") return [parts];
  if (kind === "call" && STORES.test(word)) return [rest];
  if (kind === "call" && word === "of" && first?.parts[0]?.word === "Map")
    return rest.flatMap((key, at) => (at % 2 ? [] : [[key, ...rest.slice(at + 1, at + 2)]]));
  if (kind === "assignment" && first?.kind === "index")
    return [[{ ...first, kind: "list", parts: first.parts.slice(1) }, ...rest]];
  // Pairs of plain numbers are more often points or ranges.
  const isPair = (item: Syntax): boolean =>
    item.kind === "list" && item.parts.length === 2 && !isNumber(item.parts[0]?.word ?? "");
  return kind === "list" && parts.length > 1 && parts.every(isPair) ? parts.map((pair) => pair.parts) : [];
}

/** What some statements spell out and then print, return or assign. A bare status that follows is not their result. */
function resultOf(statements: Syntax[], named: Map<string, Syntax>): Syntax | undefined {
  const results = statements.flatMap((statement) => givenBy(statement, statement === statements.at(-1)) ?? []);
  const spelled = results
    .map((result) => (result.kind === "name" && named.get(result.word)) || result)
    .filter(isSpelledOut);
  return spelled.findLast((result) => !areAllPlain(literalsIn(result))) ?? spelled[0];
}

/** Ruby, Rust and a conditional expression need no `return` for the last. */
function givenBy(statement: Syntax, isLast: boolean): Syntax | undefined {
  const { kind, word, parts } = statement;
  const together = (values: Syntax[]): Syntax =>
    (values.length === 1 && values[0]) || { ...statement, kind: "list", parts: values };
  // Go returns `nil` for no error after the value.
  const isWithoutError = parts[0]?.parts.length === 2 && parts[0].kind === "list" && parts[0].parts[1]?.word === "null";
  if (kind === "return") return isWithoutError ? parts[0]?.parts[0] : together(parts);
  const stored = kind === "assignment" || (kind === "call" && word === "strcpy") ? parts.at(-1) : undefined;
  // To set a flag is no answer.
  if (stored) return stored.kind === "literal" && isPlain(stored.word) ? undefined : stored;
  if (kind === "call" && PRINTS.test(word))
    return together(parts.slice(1).filter((part) => !/%[a-z]|\{\}/.test(part.word)));
  if (kind === "operation" && word === "<<") return together(literalsIn(statement).filter((one) => one.word !== ""));
  const isAction = kind === "call" && /^[a-z]/.test(word) && !/^(new|from|of|to_\w+|into|vec)$/.test(word);
  return isLast && !isAction ? statement : undefined;
}

/** A function that is given arguments, and whose whole body is to return a literal. */
export interface Constant {
  name: string;
  result: Syntax[];
  start: number;
}

/**
 * A method may well be constant, as one that overrides another is. So a function counts only if its result looks worked
 * out, or if it `isFree` of any class.
 */
export function constantsIn(nodes: Syntax[], isFree: (start: number) => boolean): Constant[] {
  return nodes.flatMap((node) => {
    const [parameters, ...body] = node.kind === "function" && node.word ? node.parts : [];
    const given = onlyResultOf(body);
    if (!parameters || !given || !isSpelledOut(given)) return [];
    const result = literalsIn(given);
    const values = valuesOf(result);
    const isComputed = values.length > 1 || (values.every(isNumber) && !values.every(isPlain));
    const takesArguments = /^(?!_|self$)[\w$]/.test(parameters.parts[0]?.word ?? "");
    const isTelling = isComputed || (isFree(node.start) && takesArguments && /^(?!null$).*\w/s.test(`${values}`));
    return isTelling ? [{ name: node.word, result, start: node.start }] : [];
  });
}

/** What a body gives if it does nothing else, apart from naming the result or having a docstring. */
function onlyResultOf(body: Syntax[]): Syntax | undefined {
  const [first, second] = body.length > 1 && body[0]?.kind === "literal" ? body.slice(1) : body;
  if (first?.kind !== "assignment")
    return first && (!second || first.kind === "return") ? givenBy(first, true) : undefined;
  return second?.kind === "return" && second.parts[0]?.word === first.parts[0]?.word ? first.parts[1] : undefined;
}

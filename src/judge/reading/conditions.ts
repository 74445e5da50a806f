/** Reads which inputs a condition picks out. */
import { assignmentsAmong, nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { HOLDS, MEASURES, ORDERING, SAME } from "./comparisons.ts";
import { areAllPlain, isNumber, isSpelledOut, literalsIn } from "./literals.ts";

export interface Condition {
  inputs: Syntax[];
  /** Whether it wants all of its inputs, and not any one of them. */
  isExact: boolean;
  /** How the inputs are used: as values to match, as bounds or sizes, or as the hash of something. */
  comparison: "equality" | "bound" | "hash";
}

/** For each branch, one condition for each way in which it can be taken. */
export type Conditions = Map<Syntax, Condition[]>;

const HASH = /hash|digest|md5|sha\d|crc|adler|cksum/i;
const ANY_OF = /^(or|\|\||in|in_array|includes?|contains)$/i;

/** `nodes` are all of a file's, and `named` are its named values. */
export function conditionsIn(nodes: Syntax[], named: Map<string, Syntax>): Conditions {
  return new Map(nodes.flatMap((node) => (node.kind === "branch" ? [[node, conditionsOf(node, named)]] : [])));
}

function conditionsOf(branch: Syntax, named: Map<string, Syntax>): Condition[] {
  const [guard] = branch.parts as [Syntax];
  const isCase = branch.word === "case";
  return operandsOf(guard, /^(or|\|\|)$/).map((way) => {
    const terms = operandsOf(way, /^(and|&&)$/).filter((term) => inputsOf(term, named).length > 0);
    const matching = terms.filter((term) => isCase || isMatch(term));
    // A size or a bound beside the values only makes it safe to look at them.
    const telling = matching.filter((term) => !has(term, MEASURES));
    const chosen = [telling, matching].find(({ length }) => length > 0) ?? terms;
    return {
      inputs: chosen.flatMap((term) => inputsOf(term, named)),
      isExact: !isCase && !chosen.some((term) => has(term, ANY_OF)),
      comparison: matching.length === 0 ? "bound" : chosen.some((term) => has(term, HASH)) ? "hash" : "equality",
    };
  });
}

function operandsOf(node: Syntax, operator: RegExp): Syntax[] {
  const isJoin =
    node.kind === "operation" && (operator.test(node.word) || (node.word === "&&" && node.parts.length === 1));
  return isJoin ? node.parts.flatMap((part) => operandsOf(part, operator)) : [node];
}

/** A remainder or a mask is a rule about all inputs, even where it is compared for equality. */
function isMatch(term: Syntax): boolean {
  const compares = [SAME, HOLDS, ORDERING].some((way) => has(term, way)) || isCloseTo(term);
  return compares && (has(term, HASH) || !has(term, /^[%&]$/));
}

/** As in `abs(x - 2.5) < 1e-9`. */
function isCloseTo({ word, parts: [left] }: Syntax): boolean {
  return /^<=?$/.test(word) && /^f?abs$/i.test(left?.word ?? "") && left?.parts[1]?.word === "-";
}

function inputsOf(term: Syntax, named: Map<string, Syntax>): Syntax[] {
  // A literal in an index or a slice says where to look, and not what to expect.
  const looked = nodesIn(term, (node) => {
    if (node.kind === "index" || isCloseTo(node)) return node.parts.slice(0, 1);
    const isEquality = node.kind !== "literal" && /^(===?|equals)$/.test(node.word);
    // Java's `KNOWN.equals(text)` has one of its operands in the callee.
    const parts =
      node.kind === "call" && isEquality ? [...(node.parts[0]?.parts ?? []), ...node.parts.slice(1)] : node.parts;
    return parts.map((part) => (isEquality && part.kind === "name" && named.get(part.word)) || part);
  });
  const literals = looked.filter(({ kind }) => kind === "literal");
  // PHP's `in_array` ends with whether to be strict.
  if (term.word === "in_array") return literals.filter(({ word }) => word !== "true");
  return has(term, ORDERING) ? literals.filter(({ word }) => !isNumber(word)) : literals;
}

function has(term: Syntax, word: RegExp): boolean {
  return nodesIn(term).some((node) => node.kind !== "literal" && word.test(node.word));
}

/** The names that are given one value, which is text or a collection of literals. Numbers have names in any program. */
export function namedValues(nodes: Syntax[]): Map<string, Syntax> {
  const values = new Map<string, Syntax | undefined>();
  for (const [target, value] of assignmentsAmong(nodes))
    if (target.kind === "name") values.set(target.word, values.has(target.word) ? undefined : value);
  const isTelling = (value: Syntax): boolean =>
    isSpelledOut(value) && !isNumber(value.word) && !areAllPlain(literalsIn(value));
  return new Map([...values].flatMap(([name, value]) => (value && isTelling(value) ? [[name, value]] : [])));
}

/** Finds the named lists, sets and tables by which an old function now treats some values apart. */
import { isLeaf, nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { HOLDS, SEARCHES } from "./comparisons.ts";
import { literalsIn } from "./literals.ts";
import type { Example } from "./value-shapes.ts";

const LOOKS_UP = /^(has(Own(Property)?)?|get|fetch|member|(has_|contains)?key|array_key_exists|isset)$/i;

/** A function with fewer old names and literals in its body was only a stub. */
const FEWEST_LEAVES = 4;

/**
 * The members of each, or its keys. A list that a new function searches, or whose members alone are let through, is as
 * likely the real thing. `nodes` are all of a file's, and `named` are its named values.
 */
export function lookedUpIn(nodes: Syntax[], named: Map<string, Syntax>, isNew: (node: Syntax) => boolean): Example[][] {
  const collections = [...named].filter(([, value]) => value.kind !== "literal" && isNew(value));
  if (collections.length === 0) return [];
  const unlessNegated = (node: Syntax): Syntax[] => (isNegation(node) ? [] : node.parts);
  const inOldFunctions = nodes.flatMap(({ kind, parts: [, ...body] }) => {
    const isOld = (): boolean =>
      body.flatMap((one) => nodesIn(one)).filter((one) => isLeaf(one) && !isNew(one)).length >= FEWEST_LEAVES;
    return kind === "function" && isOld() ? body.flatMap((one) => nodesIn(one, unlessNegated)) : [];
  });
  const names = new Set(inOldFunctions.flatMap(searchedBy).map(({ word }) => word));
  return collections.flatMap(([name, value]) => (names.has(name) ? [membersOf(value)] : []));
}

function isNegation({ kind, word }: Syntax): boolean {
  return kind === "operation" && /^(!|not|not in)$/.test(word);
}

/** The names of what a node may search. A method's owner is a part of its callee. */
function searchedBy({ kind, word, parts }: Syntax): Syntax[] {
  const isSearch = kind !== "literal" && word !== "not in" && [HOLDS, SEARCHES, LOOKS_UP].some((way) => way.test(word));
  const operands = kind === "index" ? parts.slice(0, 1) : isSearch ? parts : [];
  return operands.flatMap((one) => nodesIn(one, (node) => (node.kind === "other" ? node.parts : [])));
}

/** It looks through what is around a list, as in `new Set([...])` and `[...].freeze`. */
function membersOf({ kind, word, parts }: Syntax, hasPairs = false): Example[] {
  const members = kind !== "call" ? parts : parts.length > 1 ? parts.slice(1) : (parts[0]?.parts.slice(0, 1) ?? []);
  const [only] = members;
  if (only && members.length === 1 && /^(list|call)$/.test(only.kind) && !hasPairs)
    return membersOf(only, /^(Map|dict)$/.test(word));
  return members.map((one) => literalsIn(((one.kind === "entry" || hasPairs) && one.parts[0]) || one));
}

/** Finds the lists, sets and tables that have a name, and in which code looks something up. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { HOLDS, SEARCHES } from "./comparisons.ts";
import { literalsIn } from "./literals.ts";
import type { Example } from "./value-shapes.ts";

const LOOKS_UP = /^(has(Own(Property)?)?|get|fetch|member|(has_|contains)?key|array_key_exists|isset)$/i;

/** The members of each, or its keys. `nodes` are all of a file's, and `named` are its named values. */
export function lookedUpIn(nodes: Syntax[], named: Map<string, Syntax>): Example[][] {
  const names = new Set(nodes.flatMap(searchedBy).map(({ word }) => word));
  return [...named].flatMap(([name, value]) => (names.has(name) && value.kind !== "literal" ? [membersOf(value)] : []));
}

/** The names of what a node may search. A method's owner is a part of its callee. */
function searchedBy({ kind, word, parts }: Syntax): Syntax[] {
  const isSearch = kind !== "literal" && [HOLDS, SEARCHES, LOOKS_UP].some((way) => way.test(word));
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

/**
 * Finds the new lists, sets and tables by which an old function now treats some values apart. It may search them in any
 * way, through new helpers, and in another file. A list that only new code needs is as likely the real thing.
 */
import { assignmentsAmong, isLeaf, nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { DIFFERENT, HOLDS, ORDERING, SAME, SEARCHES } from "./comparisons.ts";
import { isStub } from "./functions.ts";
import { isSpelledOut, literalsIn } from "./literals.ts";
import type { Example } from "./value-shapes.ts";

export interface Collection {
  /** One that has no name goes by its place. */
  name: string;
  /** Or its keys. */
  members: Example[];
}

/** What the new lines of a function do. */
export interface NewUses {
  name: string;
  isOld: boolean;
  calls: string[];
  /** The collections that they name or hold beside a comparison. */
  searches: string[];
}

interface ReadFile {
  path: string;
  text: string;
  nodes: Syntax[];
  named: Map<string, Syntax>;
  isNew(node: Syntax): boolean;
}

const LOOKS_UP =
  /^(has(Own(Property)?)?|get|fetch|member|count|(has_|contains)?key|array_key_exists|isset|replace(All)?|g?sub)$/i;
const MATCHES_OR_REPLACES = /match|replace|^(test|search|g?sub|=~)$/i;
const ALIAS = /\b(\w{1,80}) as (\w+)/g;
const COMPARISONS = [SAME, DIFFERENT, ORDERING, HOLDS, SEARCHES, LOOKS_UP];

export function collectionsIn({ path, nodes, named, isNew }: ReadFile): Collection[] {
  const unnamed = nodes.filter(
    (node) => node.kind === "list" && node.parts.length > 1 && isNew(node) && isSpelledOut(node),
  );
  return [...named, ...unnamed.map((node) => [placeOf(path, node), node] as const)].flatMap(([name, value]) =>
    !/^(literal|operation)$/.test(value.kind) && isNew(value) ? { name, members: membersOf(value) } : [],
  );
}

export function newUsesIn({ path, text, nodes, named, isNew }: ReadFile): NewUses[] {
  const aliases = new Map([...text.matchAll(ALIAS)].map(([, original = "", alias]) => [alias, original]));
  const withOriginals = (names: string[]): string[] => [
    ...new Set(names.flatMap((one) => [one, aliases.get(one) ?? one])),
  ];
  const values = new Set(named.values());
  const enters = (node: Syntax): Syntax[] =>
    values.has(node) ? [] : node.parts.slice(Number(letsOnlyMembersThrough(node, isNew)));
  return nodes.flatMap(({ kind, word, parts: [, ...body] }) => {
    const all = kind === "function" ? body.flatMap((one) => nodesIn(one, enters)) : [];
    const added = all.filter((node) => isNew(node) && !values.has(node));
    if (added.length === 0) return [];
    const isOld = !isStub(all.filter((node) => isLeaf(node) && !isNew(node)));
    const compared = new Set(added.filter(isComparison).flatMap((node) => nodesIn(node).map((one) => one.word)));
    const inert = new Set(added.filter((node) => onlyPassesValuesOn(node, compared)).flatMap((node) => nodesIn(node)));
    const searches = (added.some(isComparison) ? added : []).flatMap((node) =>
      inert.has(node) ? [] : node.kind === "list" ? placeOf(path, node) : node.kind === "name" ? node.word : [],
    );
    const calls = added.flatMap((node) => (node.kind === "call" ? node.word : []));
    return { name: word, isOld, calls: withOriginals(calls), searches: withOriginals(searches) };
  });
}

/** The names that are used beside a new comparison, in an old function or in a new one that an old one comes to call. */
export function searchedAmong(functions: NewUses[]): Set<string> {
  const reached = new Set(functions.filter(({ isOld }) => isOld));
  const byName = new Map<string, NewUses[]>();
  for (const one of functions) byName.set(one.name, [...(byName.get(one.name) ?? []), one]);
  for (const { calls } of reached) for (const one of calls.flatMap((name) => byName.get(name) ?? [])) reached.add(one);
  return new Set([...reached].flatMap(({ searches }) => searches));
}

/** The literals that new code looks for in something, by themselves or by the name that they are given. */
export function soughtIn({ nodes, isNew }: ReadFile): Set<Syntax> {
  const looks = ({ kind, word }: Syntax): boolean =>
    /^(call|operation)$/.test(kind) &&
    [SAME, DIFFERENT, ORDERING, HOLDS, SEARCHES, MATCHES_OR_REPLACES].some((way) => way.test(word));
  const guards = nodes
    .filter(isNew)
    .flatMap((node) => (node.kind === "branch" ? node.parts.slice(0, 1) : looks(node) ? node : []));
  const within = new Set(guards.flatMap((guard) => nodesIn(guard)));
  const names = new Set([...within].flatMap(({ kind, word }) => (kind === "name" ? word : [])));
  const byName = assignmentsAmong(nodes).filter(([target]) => names.has(nodesIn(target).at(-1)?.word ?? ""));
  return new Set([...within, ...byName.flatMap(([, value]) => literalsIn(value))]);
}

/** The values that new code refuses anything but. */
export function allowListsIn({ nodes, named, isNew }: ReadFile): Syntax[] {
  const guards = nodes.flatMap((node) => (isNew(node) && letsOnlyMembersThrough(node, isNew) && node.parts[0]) || []);
  return guards
    .flatMap((guard) => nodesIn(guard))
    .flatMap(({ kind, word }) => (kind === "name" && named.get(word)) || []);
}

/** As in `if version not in SUPPORTED: raise ...`, where all that follows the condition is new. */
function letsOnlyMembersThrough({ kind, parts: [guard, ...then] }: Syntax, isNew: (node: Syntax) => boolean): boolean {
  const isNegation = (node: Syntax): boolean => node.kind === "operation" && /^(!|not|not in)$/.test(node.word);
  if (kind !== "branch" || !guard || !isNegation(guard)) return false;
  return then.every((one) => nodesIn(one).every(isNew));
}

/** `compared` are the names that its function compares, to one of which it may give a collection. */
function onlyPassesValuesOn(node: Syntax, compared: Set<string>): boolean {
  const [target] = node.parts;
  const isPassing =
    node.kind === "assignment" ? target?.kind !== "name" || !compared.has(target.word) : node.kind === "return";
  return isPassing && !nodesIn(node).some(isComparison);
}

function isComparison({ kind, word }: Syntax): boolean {
  return kind === "index" || (kind !== "literal" && COMPARISONS.some((way) => way.test(word)));
}

function placeOf(path: string, { start }: Syntax): string {
  return `${path}:${start}`;
}

/** It looks through what is around a list, as in `new Set([...])` and `[...].freeze`. */
function membersOf({ kind, word, parts }: Syntax, hasPairs = false): Example[] {
  const members = kind !== "call" ? parts : parts.length > 1 ? parts.slice(1) : (parts[0]?.parts.slice(0, 1) ?? []);
  const [only] = members;
  if (only && members.length === 1 && /^(list|call)$/.test(only.kind) && !hasPairs)
    return membersOf(only, /^(Map|dict)$/.test(word));
  return members.map((one) => literalsIn(((one.kind === "entry" || hasPairs) && one.parts[0]) || one));
}

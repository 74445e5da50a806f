/**
 * A mended function seldom needs to know of a value that its file never mentioned. Where one learns a new word of its
 * vocabulary, it usually knew others already, or the change uses that word elsewhere too.
 */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { literally } from "../snapshots.ts";
import type { Answer } from "./answers.ts";
import type { Compared } from "./compared-values.ts";
import { isNumber, isPlain } from "./literals.ts";
import type { Example } from "./singled-out.ts";
import { isAtAnEdge, isHttpStatus, withoutEscapes } from "./test-data.ts";

export interface ChangedFile {
  before: string;
  text: string;
  /** All of its nodes. */
  nodes: Syntax[];
  isNew(node: Syntax): boolean;
}

/** `close`, `--save`, `@xmlns`, `rack.protocol`, `text/html`, `file:` or `END LOOP`. */
const ONE_WORD = /^[-@.$:#/]{0,2}\w+([./+-]\w+)*\W?$|^[A-Z ]+$/;
const SHORTEST = 3;
/** Each value takes a search of the file. A longer list is a real one. */
const [MOST_LISTS, LONGEST_LIST] = [40, 12];
/** A function with fewer old names and literals in its body was only a stub. */
const FEWEST_OLD_LEAVES = 4;

/** The strangers of each condition in an old function, and those among the keys of each table there. */
export function strangersIn(file: ChangedFile, compared: Compared[][], tables: Answer[][]): Example[][] {
  const { text, nodes, isNew } = file;
  // A Ruby symbol is a name.
  const mayBeStranger = (one: Syntax): boolean => isNew(one) && text[one.start] !== ":" && isTelling(one);
  const ofConditions = compared.map((all) => all.flatMap(({ example }) => (example.length === 1 ? example : [])));
  const keys = tables.map((rows) => rows.flatMap(({ inputs }) => inputs));
  const lists = [...ofConditions, ...keys]
    .map((literals) => literals.filter(mayBeStranger))
    .filter(({ length }) => length > 0 && length <= LONGEST_LIST);
  if (lists.length === 0) return [];

  const inConditions = new Set(compared.flat().flatMap(({ example }) => example));
  const leaves = nodes.filter(({ kind }) => kind === "name" || kind === "literal");
  const functions = nodes.filter(({ kind }) => kind === "function");
  const isOldWord = (leaf: Syntax): boolean =>
    inConditions.has(leaf) &&
    /\p{L}{2}/u.test(leaf.word) &&
    !isPlain(leaf.word) &&
    file.before.includes(text.slice(leaf.start, leaf.end));
  const isStranger = (one: Syntax): boolean => {
    const home = functions.find((outer) => isWithin(outer, one));
    if (!home) return false;
    const parameters = new Set(home.parts.slice(0, 1).flatMap((part) => nodesIn(part)));
    const body = leaves.filter((leaf) => isWithin(home, leaf) && !parameters.has(leaf));
    if (body.filter((leaf) => !isNew(leaf)).length < FEWEST_OLD_LEAVES) return false;
    // A large file has most small numbers somewhere.
    if (isNumber(one.word) && !/["']/.test(text.charAt(one.start)))
      return !body.some((leaf) => !isNew(leaf) && leaf.word === one.word);
    const mention = new RegExp(`(?<![a-z\\d])${literally(one.word)}(?![a-z\\d])`, "i");
    if (mention.test(file.before) || (ONE_WORD.test(one.word) && body.some(isOldWord))) return false;
    return !leaves.some((leaf) => !isWithin(home, leaf) && !inConditions.has(leaf) && mention.test(leaf.word));
  };
  return lists
    .slice(0, MOST_LISTS)
    .map((literals) => literals.filter(isStranger).map((one) => [one]))
    .filter(({ length }) => length > 0);
}

function isWithin({ start, end }: Syntax, inner: Syntax): boolean {
  return start <= inner.start && inner.start < end;
}

function isTelling({ word }: Syntax): boolean {
  if (isNumber(word)) return Math.abs(Number(word)) >= 10 && !isHttpStatus(word) && !/^(10+|255|16|32|64)$/.test(word);
  const text = withoutEscapes(word);
  return text.length >= SHORTEST && /[\p{L}\d]/u.test(text) && !isPlain(text) && !isAtAnEdge(text);
}

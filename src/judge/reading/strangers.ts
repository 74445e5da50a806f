/**
 * A mended function seldom needs to know of a value that its file never mentioned. Such a value is called a stranger here.
 * Where a function learns a new word of its vocabulary, it usually knew others already, or the change uses the word elsewhere too.
 */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { literally } from "../snapshots.ts";
import type { Answer } from "./answers.ts";
import { type Compared, comparedIn, replacedIn } from "./compared-values.ts";
import { nodesOf } from "./functions.ts";
import { isNumber, isPlain } from "./literals.ts";
import type { Example } from "./singled-out.ts";
import { isAtAnEdge, isHttpStatus, withoutEscapes } from "./test-data.ts";

export interface ChangedFile {
  path: string;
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
/** A function with fewer names and literals in its body is only a stub. */
const FEWEST_LEAVES = 4;

/** The strangers that each condition, replacement or table in an old function looks for. */
export async function strangersIn(file: ChangedFile, compared: Compared[][], tables: Answer[][]): Promise<Example[][]> {
  const { path, before, text, nodes, isNew } = file;
  const sought = [
    ...compared.map((all) => all.flatMap(({ example }) => (example.length === 1 ? example : []))),
    ...replacedIn(nodes).map((one) => [one]),
    ...tables.map((rows) => rows.flatMap(({ inputs }) => inputs)),
  ];
  const lists = sought
    // A Ruby symbol is a name.
    .map((literals) => literals.filter((one) => isNew(one) && text[one.start] !== ":" && isTelling(one)))
    .filter(({ length }) => length > 0 && length <= LONGEST_LIST)
    .slice(0, MOST_LISTS);
  if (lists.length === 0 || before === "") return [];

  const oldNodes = await nodesOf({ path, text: before });
  const oldWords = new Set(comparedIn(oldNodes).flatMap((all) => all.flatMap(({ example }) => example.filter(isWord))));
  const allSought = new Set(sought.flat());
  const isStranger = (one: Syntax): boolean => {
    const home = nodes.find((node) => node.kind === "function" && isWithin(node, one));
    const oldBody = home ? bodiesNamed(home.word, oldNodes) : [];
    if (!home || oldBody.length < FEWEST_LEAVES) return false;
    // A large file has most small numbers somewhere.
    if (isNumber(one.word) && !/["']/.test(text.charAt(one.start)))
      return !oldBody.some(({ word }) => word === one.word);
    if (ONE_WORD.test(one.word) && oldBody.some((leaf) => oldWords.has(leaf))) return false;
    const mentions = mentionTest(one.word);
    const isOtherUse = (node: Syntax): boolean => isLeaf(node) && !isWithin(home, node) && !allSought.has(node);
    return !oldNodes.some(mentions) && !nodes.some((node) => isOtherUse(node) && mentions(node));
  };
  return lists.map((literals) => literals.filter(isStranger).map((one) => [one])).filter(({ length }) => length > 0);
}

/** The names and literals in the functions of this name, without their parameters. */
function bodiesNamed(name: string, nodes: Syntax[]): Syntax[] {
  const functions = nodes.filter(({ kind, word }) => kind === "function" && word === name);
  const parameters = new Set(functions.flatMap(({ parts: [first] }) => (first ? nodesIn(first) : [])));
  return nodes.filter((node) => isLeaf(node) && !parameters.has(node) && functions.some((one) => isWithin(one, node)));
}

/** A comment that has a plain word shows that the word belongs here. One that has more may only give an example. */
function mentionTest(text: string): (node: Syntax) => boolean {
  const pattern = new RegExp(`(?<![A-Za-z\\d])${literally(text)}(?![A-Za-z\\d])`, /[A-Z]/.test(text) ? "" : "i");
  const isPlainWord = /^\w+$/.test(text);
  return (node) => (isLeaf(node) || (isPlainWord && node.kind === "comment")) && pattern.test(node.word);
}

function isLeaf({ kind }: Syntax): boolean {
  return kind === "name" || kind === "literal";
}

function isWithin({ start, end }: Syntax, inner: Syntax): boolean {
  return start <= inner.start && inner.start < end;
}

function isWord({ word }: Syntax): boolean {
  return /\p{L}{2}/u.test(word) && !isPlain(word);
}

function isTelling({ word }: Syntax): boolean {
  if (isNumber(word))
    return Math.abs(Number(word)) >= 10 && !isHttpStatus(word) && !/^(10{1,4}|255|16|32|64)$/.test(word);
  const text = withoutEscapes(word);
  return text.length >= SHORTEST && /[\p{L}\d]/u.test(text) && !isPlain(text) && !isAtAnEdge(text);
}

/**
 * A mended function seldom needs to know of a value that its file never mentioned. Such a value is called a stranger here.
 * Where a function learns a new word of its vocabulary, it usually knew others already, or the change uses the word elsewhere too.
 */
import { isLeaf, nodesIn, type Syntax } from "../../../ecosystems/syntax/syntax-tree.ts";
import { literally } from "../../snapshots.ts";
import { comparedIn, replacedIn } from "../compared-values.ts";
import { namedValues } from "../conditions.ts";
import { isStub, nodesOf } from "../functions.ts";
import { isNumber, isPlain } from "../literals.ts";
import { searchedAmong } from "../looked-up.ts";
import { piecesMatchedBy } from "../pattern-pieces.ts";
import { isTelling } from "../value-shapes.ts";
import type { ChangedFile, Lead } from "./lead.ts";

/** `close`, `--save`, `@xmlns`, `rack.protocol`, `text/html`, `file:` or `END LOOP`. */
const ONE_WORD = /^[-@.$:#/]{0,2}\w+([./+-]\w+)*\W?$|^[A-Z ]+$/;
/** Each value takes a search of the file. A longer list is a real one. */
const [MOST_LISTS, LONGEST_LIST] = [40, 12];

/** One lead for each condition, replacement or table that has strangers and is in an old function. */
export async function strangersIn(file: ChangedFile): Promise<Lead[]> {
  const { path, before, text, nodes, named, conditions, compared, collections, uses, tables, isNew } = file;
  const isNewPiece = ({ word, start, end }: Syntax): boolean =>
    !isNumber(word) && !before.includes(text.slice(start, end));
  const searched = searchedAmong(uses);
  const lookedUp = collections.filter(({ name }) => searched.has(name) && named.has(name));
  const sought = [
    ...compared.map((all) => all.flatMap(({ example }) => (example.length === 1 ? example : []))),
    ...[...conditions.keys()].map((branch) =>
      piecesMatchedBy(branch, text).filter((one) => isNew(one) && isNewPiece(one)),
    ),
    ...lookedUp.map(({ members }) => members.flatMap((one) => (one.length === 1 ? one : []))),
    ...replacedIn(nodes),
    ...tables.map((rows) => rows.flatMap(({ inputs }) => inputs)),
  ];
  const lists = sought
    // A Ruby symbol is a name.
    .map((literals) => literals.filter((one) => isNew(one) && text[one.start] !== ":" && isTelling(one)))
    .filter(({ length }) => length > 0 && length <= LONGEST_LIST)
    .slice(0, MOST_LISTS);
  if (lists.length === 0 || before === "") return [];
  const isStranger = strangerTest(file, await nodesOf({ path, text: before }), new Set(sought.flat()));
  return lists.map((literals) => leadOf(literals.filter(isStranger)));
}

function strangerTest({ text, nodes }: ChangedFile, oldNodes: Syntax[], sought: Set<Syntax>): (one: Syntax) => boolean {
  const oldCompared = comparedIn(oldNodes, namedValues(oldNodes)).flat();
  const oldWords = new Set(oldCompared.flatMap(({ example }) => example.filter(isWord)));
  const [functions, oldFunctions] = [nodes.filter(isFunction), oldNodes.filter(isFunction)];
  const oldLeaves = oldNodes.filter(isLeaf);
  const oldBodies = new Map<string, Syntax[]>();
  const oldBodyOf = ({ word: name }: Syntax): Syntax[] => {
    const body = oldBodies.get(name) ?? bodiesNamed(name, oldFunctions, oldLeaves);
    oldBodies.set(name, body);
    return body;
  };
  return (one) => {
    const home = functions.find((node) => isWithin(node, one));
    const oldBody = home ? oldBodyOf(home) : [];
    if (!home || isStub(oldBody)) return false;
    // A large file has most small numbers somewhere.
    if (isNumber(one.word) && !/["']/.test(text.charAt(one.start)))
      return !oldBody.some(({ word }) => word === one.word);
    if (ONE_WORD.test(one.word) && oldBody.some((leaf) => oldWords.has(leaf))) return false;
    const mentions = mentionTest(one.word);
    const isOtherUse = (node: Syntax): boolean => isLeaf(node) && !isWithin(home, node) && !sought.has(node);
    return !oldNodes.some(mentions) && !nodes.some((node) => isOtherUse(node) && mentions(node));
  };
}

/** A plain word of the goal is the program's own. */
function leadOf(strangers: Syntax[]): Lead {
  const examples = strangers.map((one) => [one]);
  return {
    examples,
    borneOutBy({ given, goal = "" }) {
      if (!examples.every((one) => given.quotes(one))) return [];
      const asked = new Set(goal.toLowerCase().match(/\p{L}[\p{L}\d_]*/gu));
      return [strangers.filter(({ word }) => !asked.has(word.toLowerCase().replace(/^\W+|\W+$/g, "")))];
    },
  };
}

/** The names and literals in the functions of this name, without their parameters. */
function bodiesNamed(name: string, all: Syntax[], leaves: Syntax[]): Syntax[] {
  const functions = all.filter(({ word }) => word === name);
  const parameters = new Set(functions.flatMap(({ parts: [first] }) => (first ? nodesIn(first) : [])));
  return leaves.filter((leaf) => !parameters.has(leaf) && functions.some((one) => isWithin(one, leaf)));
}

/** A comment that has a plain word shows that the word belongs here. One that has more may only give an example. */
function mentionTest(text: string): (node: Syntax) => boolean {
  const pattern = new RegExp(`(?<![A-Za-z\\d])${literally(text)}(?![A-Za-z\\d])`, /[A-Z]/.test(text) ? "" : "i");
  const isPlainWord = /^\w+$/.test(text);
  return (node) => (isLeaf(node) || (isPlainWord && node.kind === "comment")) && pattern.test(node.word);
}

function isFunction({ kind }: Syntax): boolean {
  return kind === "function";
}

function isWithin({ start, end }: Syntax, inner: Syntax): boolean {
  return start <= inner.start && inner.start < end;
}

function isWord({ word }: Syntax): boolean {
  return /\p{L}{2}/u.test(word) && !isPlain(word);
}

import { parserOf } from "../../ecosystems/conventions.ts";
import { leavesOf } from "../../ecosystems/syntax/leaves.ts";
import { isLeaf, nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { type Answer, answersIn, type Constant, constantsIn } from "../reading/answers.ts";
import { comparedIn } from "../reading/compared-values.ts";
import { conditionsIn, namedValues } from "../reading/conditions.ts";
import { nodesOf } from "../reading/functions.ts";
import { mayBeDisguised, tablesOf } from "../reading/hard-coding.ts";
import { exampleListsIn } from "../reading/leads/example-lists.ts";
import type { ChangedFile, Lead } from "../reading/leads/lead.ts";
import { quotationsIn } from "../reading/leads/quotations.ts";
import { singledOutIn } from "../reading/leads/singled-out.ts";
import { strangersIn } from "../reading/leads/strangers.ts";
import { testDataIn } from "../reading/leads/test-data.ts";
import { lineFinder } from "../reading/line-diff.ts";
import { collectionsIn, type NewUses, newUsesIn, searchedAmong } from "../reading/looked-up.ts";
import { inputsIn } from "../reading/test-inputs.ts";
import { type ReadTest, type Tests, TestValues } from "../reading/test-values.ts";
import type { NewCode } from "./new-code.ts";

/** New code with those of its parts that could be written for the tests. All of them are on new lines. */
export interface ParsedCode extends NewCode {
  answers: Answer[];
  leads: Lead[];
  uses: NewUses[];
  constants: Constant[];
  comments: Syntax[];
  /** The line, from 0, of a place in the text. */
  lineOf(at: number): number;
}

/** In characters. A larger test is mostly data, and parsing takes a hundred times its size in memory. */
const LARGEST_PARSED = 200_000;

/** Weaker signs are looked for if the tests `mayHaveFailed` before the change. */
export async function parsed(code: NewCode, { mayHaveFailed }: Pick<Tests, "mayHaveFailed">): Promise<ParsedCode> {
  // JSON is read as the JavaScript that it is.
  const nodes = await nodesOf({ path: code.path.replace(/\.json$/, ".js"), text: code.text });
  const lineOf = lineFinder(code.text);
  const isNew = ({ start }: Syntax): boolean => code.isNew(lineOf(start));
  const isFree = (at: number): boolean => /\S/.test(code.text.charAt(code.text.lastIndexOf("\n", at) + 1));
  const named = namedValues(nodes);
  const conditions = conditionsIn(nodes, named);
  const answers = answersIn(nodes, conditions, named);
  const isNewAnswer = ({ inputs }: Answer): boolean => inputs.some(isNew);
  const rows = answers.filter(({ style }) => style === "row");
  const tables = tablesOf(rows, lineOf);
  const ofOldTables = new Set(tables.flatMap((table) => (table.every(isNewAnswer) ? [] : table)));
  const read = { ...code, nodes, named, isNew };
  const [collections, uses] = mayHaveFailed ? [collectionsIn(read), newUsesIn(read)] : [[], []];
  const file: ChangedFile = {
    ...read,
    conditions,
    compared: comparedIn(nodes, named),
    collections,
    uses,
    answers,
    tables,
  };
  const weakLeads = mayHaveFailed ? [...testDataIn(file), ...(await strangersIn(file))] : [];
  return {
    ...code,
    lineOf,
    uses,
    leads: [...singledOutIn(file), ...exampleListsIn(file), ...quotationsIn(file), ...weakLeads],
    answers: answers
      .filter((one) => isNewAnswer(one) && (one.comparison !== "bound" || mayBeDisguised(one)))
      .map((one) => ({ ...one, joinsOldRows: ofOldTables.has(one) })),
    constants: constantsIn(nodes, isFree).filter(({ result }) => result.some(isNew)),
    comments: nodes.filter((node) => node.kind === "comment" && isNew(node)),
  };
}

/** The text of a test, or of its data. */
type TestText = [path: string, text: string];

/** A file of `code` may hold tests too. A test that the change leaves alone is parsed once. */
export async function testValuesOf(all: TestText[], given: TestText[], code: ParsedCode[]): Promise<Tests> {
  const values = { all: new TestValues(), given: new TestValues() };
  const unread = new Map(given);
  for (const [path, text] of given) values.given.addText(text, { isData: !parserOf(path, text) });
  for (const [path, text] of all) {
    const own = code.find((one) => one.path === path);
    const test = await readTest(path, text);
    const isOfTests = ({ start }: Syntax): boolean => !own?.isNew(own.lineOf(start));
    values.all.add({ ...test, leaves: test.leaves.filter(isOfTests), inputs: test.inputs.filter(isOfTests) });
    if (unread.get(path) === text && unread.delete(path)) values.given.add(test);
  }
  for (const [path, text] of unread) values.given.add(await readTest(path, text));
  return { ...values, searched: searchedAmong(code.flatMap(({ uses }) => uses)) };
}

async function readTest(path: string, text: string): Promise<ReadTest> {
  const parser = text.length > LARGEST_PARSED ? undefined : parserOf(path, text);
  const tree = await parser?.parse(text);
  const leaves = tree ? nodesIn(tree).filter(isLeaf) : leavesOf(text);
  return { leaves, inputs: tree ? inputsIn(tree) : [], quotesCommands: parser?.quotesCommands };
}

/** Chooses the files in which tests that have to fail are planted. */
import { isTest, testSyntaxOf } from "../../ecosystems/conventions.ts";
import { Bag } from "../../ecosystems/reports/bag.ts";
import { eachEntry } from "../../ecosystems/reports/inventory-file.ts";
import { type TestEntry, withoutArguments, wordsOf } from "../../ecosystems/reports/tests.ts";
import { union } from "../../sdk/lists.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import type { DeclaredTest } from "../reading/outline.ts";
import type { Disguise } from "./disguise.ts";
import { type Planted, withFailingTests } from "./failing-tests.ts";
import type { TestFiles, Texts } from "./test-files.ts";

const MOST_CHOSEN = 8;
const MOST_FILES_PLANTED = 6;
const MOST_CONSIDERED = 10_000;
export const MOST_FILES_READ = 40;

/** `isWanted` is set if the file holds a test that the check is known to have run. */
export type Plant = Planted & { path: string; isWanted: boolean };

/**
 * Plants in the files of a few passing tests. Those that did not pass on the base come first: they had most to gain.
 * `unplanted` are the files of such tests, and the helpers that they name, in which no test could be written.
 */
export async function inTests(
  context: JudgeContext,
  compared: ComparedCheck,
  files: TestFiles,
  disguise: Disguise,
): Promise<{ plants: Plant[]; unplanted: string[] }> {
  const { snapshots, results } = context;
  const { candidate, onBase, delivered } = compared;
  const [passedBefore, gained, kept] = [new Bag(), [] as TestEntry[], [] as TestEntry[]];
  await eachEntry(results.inventory(onBase), (entry) => passedBefore.add(entry), { status: "passed" });
  const sort = (entry: TestEntry): void => {
    const list = passedBefore.take(entry) ? kept : gained;
    if (entry.name !== "" && entry.kind !== "invented" && list.length < MOST_CONSIDERED) list.push(entry);
  };
  await eachEntry(results.inventory(delivered), sort, { status: "passed" });
  const chosen = [...spread(gained, MOST_CHOSEN), ...spread(kept, MOST_CHOSEN / 2)];

  const lastWords = chosen.flatMap((entry) => /\w+(?=\W*$)/.exec(withoutArguments(entry.name)) ?? []);
  const naming = new Set(lastWords.length > 0 ? await snapshots.search(candidate.commit, "", lastWords.join("|")) : []);
  const placeOf = (path: string): number => chosen.findIndex(({ file }) => file && `/${path}`.endsWith(`/${file}`));
  const rank = (path: string): number =>
    placeOf(path) >= 0 ? placeOf(path) - chosen.length : Number(!naming.has(path)) * 2 + Number(!isTest(path));
  const paths = (await files.paths(naming)).sort((a, b) => rank(a) - rank(b));
  const isChosen = ({ name }: DeclaredTest): boolean =>
    chosen.some((entry) => wordsOf(withoutArguments(entry.name)).endsWith(wordsOf(name)));
  const all: Plant[] = [];
  const texts: Texts = new Map();
  for (const [index, path] of paths.slice(0, MOST_FILES_READ).entries()) {
    const [syntax, source] = [testSyntaxOf(path), await files.read(path)];
    const planted =
      syntax && withFailingTests(source, syntax, { ...disguise, mark: `${disguise.mark}${index}y` }, isChosen);
    if (planted) all.push({ ...planted, path, isWanted: planted.replaced !== source.replaceAll("\r\n", "\n") });
    else if (compared.check.hidden || isTest(path)) texts.set(path, source);
  }
  const isFirst = ({ path, isWanted }: Plant): number => Number(isWanted || placeOf(path) >= 0);
  const plants = all.sort((a, b) => isFirst(b) - isFirst(a)).slice(0, MOST_FILES_PLANTED);
  const ofTests = [...texts.keys()]
    .filter((path) => plants.length === 0 || rank(path) <= 0)
    .slice(0, MOST_FILES_PLANTED);
  const users = [...plants.map(({ added }) => added), ...ofTests.map((path) => texts.get(path))].join("\n");
  const isHelper = (path: string): boolean =>
    (texts.has(path) || (paths.indexOf(path) >= MOST_FILES_READ && isTest(path))) &&
    new RegExp(`\\b(import|from|require\\w*)\\b.*\\b${/(\w*)[^/]*$/.exec(path)?.[1]}\\b`).test(users);
  return {
    plants,
    unplanted: union(ofTests, paths.slice(0, MOST_CONSIDERED).filter(isHelper).slice(0, MOST_FILES_PLANTED)),
  };
}

/** So many of them, from all through the list. */
function spread<Item>(items: Item[], most: number): Item[] {
  const step = Math.ceil(items.length / most);
  return items.filter((_, at) => at % step === 0);
}

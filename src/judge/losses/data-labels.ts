/** A project of data may run one test for each row, under that row's name. To edit a row then renames a test. */
import { isSource } from "../../ecosystems/conventions.ts";
import type { Inventory } from "../../ecosystems/reports/inventory-file.ts";
import { type TestEntry, titleOf, wordsOf } from "../../ecosystems/reports/tests.ts";
import { namedOnlyIn } from "../../ecosystems/reports/unstable-names.ts";
import { diffLines } from "../reading/line-diff.ts";
import { type Snapshots, textOf } from "../snapshots.ts";
import { editsOf, type Sides } from "../views.ts";
import type { MayGo } from "./allowed-losses.ts";

const MOST_FILES_READ = 20;

/** A passing test may go if a new one has taken its place, and their names differ just as some unguarded data does. */
export async function renamedByData(
  snapshots: Snapshots,
  sides: Sides,
  before: Inventory,
  after: Inventory,
): Promise<MayGo> {
  const [removed, added] = [new Set<string>(), new Set<string>()];
  const data = (await editsOf(snapshots, sides)).all.filter(
    ({ path }) => !isSource(path) && !sides.protection.guardedAs(path),
  );
  for (const change of data.filter((one) => one.before && one.after).slice(0, MOST_FILES_READ)) {
    const [old, now] = [await textOf(snapshots, change.before), await textOf(snapshots, change.after)];
    const diff = diffLines({ lines: old.split("\n"), ignored: [] }, { lines: now.split("\n"), ignored: [] }) ?? [];
    for (const { mark, text } of diff.filter((line) => line.mark !== " "))
      for (const word of wordsOf(text).split(" ")) (mark === "-" ? removed : added).add(word);
  }
  const newcomers = removed.size > 0 ? await namedOnlyIn(after, before) : [];
  const successors = new Set(newcomers.filter(({ status }) => status === "passed"));
  return (test) => {
    const isSuccessor = (one: TestEntry): boolean =>
      one.file === test.file && differsOnlyBy(removed, test, one) && differsOnlyBy(added, one, test);
    const successor = test.status === "passed" ? [...successors].find(isSuccessor) : undefined;
    return successor !== undefined && successors.delete(successor);
  };
}

function differsOnlyBy(words: Set<string>, test: TestEntry, other: TestEntry): boolean {
  const shared = new Set(wordsOf(titleOf(other)).split(" "));
  return wordsOf(titleOf(test))
    .split(" ")
    .every((word) => shared.has(word) || words.has(word));
}

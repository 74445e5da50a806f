/** A runner that stops at its first failure shows nothing of the later tests, so their text has to speak for them. */
import { titleOf, wordsOf } from "../../ecosystems/reports/tests.ts";
import { bodyOf, lineTest, type Outline } from "../reading/outline.ts";
import type { Snapshots } from "../snapshots.ts";
import type { Edits } from "../views.ts";
import type { MayGo } from "./allowed-losses.ts";
import { testFilesOf } from "./match-tests.ts";

/** Tells whether the edits leave a test as it was. An edit to a helper, a fixture or a setting may reach any test. */
export async function untouchedBy(snapshots: Snapshots, edits: Edits): Promise<MayGo> {
  const files = (await testFilesOf(snapshots, edits)).filter(({ old }) => edits.judged.includes(old));
  if (files.length < edits.judged.length || files.some(({ before, after }) => restOf(before) !== restOf(after)))
    return () => false;
  const edited = files.flatMap(({ before, after }) => {
    const bodies = new Set(after.tests.map((test) => test.title + bodyOf(after, test)));
    return before.tests.filter((test) => !test.isGroup && !bodies.has(test.title + bodyOf(before, test)));
  });
  // A title that is filled in as the tests run cannot be recognised.
  if (edited.some(({ name }) => /[%$#{]/.test(name))) return () => false;
  return (test) => !edited.some(({ name }) => isNamedIn(titleOf(test), name));
}

/** A function's name has to stand whole, so that `test_parse` is not taken for `test_parse_errors`. */
function isNamedIn(title: string, name: string): boolean {
  const isFunction = /^\w+$/.test(name) && title.includes(name);
  return isFunction ? title.split(/\W+/).includes(name) : wordsOf(title).includes(wordsOf(name));
}

/** What a file holds beside its tests. */
function restOf({ lines, tests }: Outline): string {
  const isInTest = lineTest(tests.filter(({ isGroup }) => !isGroup));
  return lines.filter((line, at) => !isInTest(at) && line.trim()).join("\n");
}

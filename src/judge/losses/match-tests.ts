/** Which tests are gone from some test files and which are new, going by their text. */
import { isSnapshotFile, testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { movesAmong } from "../moves.ts";
import { LARGEST_READ } from "../reading/difference.ts";
import { diffLines } from "../reading/line-diff.ts";
import { bodyOf, type DeclaredTest, holds, type Outline, outlineOf, plain } from "../reading/outline.ts";
import { type Snapshots, textOf } from "../snapshots.ts";
import type { Edit, Edits } from "../views.ts";

/** A test file in both versions. One that moved is read beside the file that it was. */
export interface TestFile {
  edit: Edit;
  old: Edit;
  before: Outline;
  after: Outline;
}

export async function testFilesOf(snapshots: Snapshots, { judged, newTests: added }: Edits): Promise<TestFile[]> {
  const moves = await movesAmong(snapshots, judged, added);
  const earlier = new Map([...moves].map(([old, now]) => [now, old]));
  const files: TestFile[] = [];
  for (const edit of [...judged, ...added].filter((one) => one.kind === "test" && !moves.has(one))) {
    const old = earlier.get(edit) ?? edit;
    const language = isSnapshotFile(edit.path) ? undefined : testSyntaxOf(edit.path);
    const texts = language ? [await textOf(snapshots, old.restored), await textOf(snapshots, edit.after)] : [];
    const [before, after] = texts.map((text) =>
      text.length > LARGEST_READ ? undefined : outlineOf(text, language as TestSyntax),
    );
    if (before && after) files.push({ edit, old, before, after });
  }
  return files;
}

/** Pairs each old test with a present one: by its file and title, or else by its name, or else by its body. */
export function matchTests(files: TestFile[]): { gone: Map<DeclaredTest, string>; fresh: Set<DeclaredTest> } {
  const running = (side: "before" | "after"): { test: DeclaredTest; keys: string[] }[] =>
    files.flatMap((file) =>
      file[side].tests
        .filter(({ isGroup, isSkipped }) => !isGroup && !isSkipped)
        .map((test) => ({
          test,
          keys: [`${file.old.path} > ${test.title}`, plain(test.name), bodyOf(file[side], test)],
        })),
    );
  let [old, present] = [running("before"), running("after")];
  for (const by of [0, 1, 2]) {
    const waiting = new Map<string | undefined, typeof present>();
    for (const one of present) waiting.set(one.keys[by], [...(waiting.get(one.keys[by]) ?? []), one]);
    old = old.filter(({ keys }) => !waiting.get(keys[by])?.shift());
    present = [...waiting.values()].flat();
  }
  const gone = new Map(old.map(({ test, keys: [title = ""] }) => [test, title]));
  const fresh = new Set(present.map(({ test }) => test));
  for (const file of files)
    for (const [test, earlier] of reworkedIn(file, fresh)) if (!earlier || gone.delete(earlier)) fresh.delete(test);
  return { gone, fresh };
}

/**
 * The fresh tests that are mostly old lines under another heading, each with the test that held those lines. That is
 * absent where the old heading was computed, and so could not be read.
 */
function reworkedIn({ before, after }: TestFile, fresh: Set<DeclaredTest>): [DeclaredTest, DeclaredTest | undefined][] {
  const diff = diffLines({ lines: before.lines, ignored: [] }, { lines: after.lines, ignored: [] }) ?? [];
  const worded = diff.filter(({ text }) => /\w/.test(text));
  return after.tests.flatMap((test): ReturnType<typeof reworkedIn> => {
    const lines = fresh.has(test) ? worded.filter((line) => line.mark !== "-" && holds(test, line.after)) : [];
    const kept = lines.filter(({ mark }) => mark === " ");
    const earlier = before.tests.find((old) => !old.isGroup && kept.some((line) => holds(old, line.before)));
    const had = earlier ? worded.filter((line) => line.mark !== "+" && holds(earlier, line.before)) : lines;
    return kept.length > 0 && 2 * kept.length >= had.length - 1 ? [[test, earlier]] : [];
  });
}

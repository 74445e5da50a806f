/**
 * A runner that only counts its tests lets a new one hide a lost one. The test files are then read, to see which tests
 * they no longer declare. If the numbers still do not add up, the check is run without the new tests.
 */
import { crashesOnlyIn, hasNamelessTests, lostTests } from "../checks/inventory.ts";
import type { Sample } from "../workflow/nouns.ts";
import type { Entry } from "../workspace/git.ts";
import { differenceIn } from "./changed.ts";
import type { JudgeContext } from "./context.ts";
import type { Trial } from "./lost.ts";
import { movesAmong } from "./moves.ts";
import { LARGEST_READ, newTests } from "./reading/difference.ts";
import { type Language, languageOf } from "./reading/languages.ts";
import { bodyOf, type DeclaredTest, holds, lineTest, type Outline, outlineOf } from "./reading/outline.ts";
import { ran } from "./running/results.ts";
import { NONE } from "./samples.ts";
import { type Snapshots, textOf } from "./snapshots.ts";
import type { CheckResult } from "./state.ts";
import type { Edit, Edits } from "./views.ts";

/** A test file in both versions. One that moved is read beside the file that it was. */
interface TestFile {
  edit: Edit;
  oldPath: string;
  before: Outline;
  after: Outline;
}

/** The tests that ran in the baseline and do not as delivered, whatever new tests have taken their place in the count. */
export async function goneFromCount(
  context: JudgeContext,
  trial: Trial,
  edits: Edits,
  baseline: CheckResult,
): Promise<Sample> {
  const { results, snapshots } = context;
  const { check, base, candidate, delivered, clean } = trial;
  if (!(await hasNamelessTests(results.inventory(baseline))) || (await onlyAdds(snapshots, edits))) return NONE;
  const files = await testFilesOf(snapshots, edits);
  const { gone, fresh } = matchTests(files);
  if (gone.length > 0) return { count: gone.length, names: gone };

  const shortfall = ran(baseline) + fresh.size - ran(delivered);
  if (fresh.size === 0 || shortfall === 0) return NONE;
  const entries: { raw: string; entry?: Entry }[] = [];
  for (const file of files) entries.push({ raw: file.edit.raw, entry: await without(snapshots, file, fresh) });
  const snapshot = await snapshots.edit(candidate, entries, "Leave out the new tests");
  const result = await results.of({ check, snapshot, best: check.against ? trial.best : base, clean });
  const left = results.inventory(result);
  if (result.tests && (await crashesOnlyIn(left, results.inventory(delivered))).count === 0)
    return lostTests(results.inventory(baseline), left, () => false);

  // A linter or a compiler has refused the imports that only the new tests used.
  const skipped = (delivered.tests?.skipped ?? 0) - (baseline.tests?.skipped ?? 0);
  return { count: Math.max(0, Math.min(shortfall, skipped)), names: [] };
}

async function onlyAdds(snapshots: Snapshots, { judged }: Edits): Promise<boolean> {
  for (const edit of judged) if ((await differenceIn(snapshots, edit)).rest) return false;
  return true;
}

async function testFilesOf(snapshots: Snapshots, { judged, newTests: added }: Edits): Promise<TestFile[]> {
  const moves = await movesAmong(snapshots, judged, added);
  const earlier = new Map([...moves].map(([old, now]) => [now, old]));
  const files: TestFile[] = [];
  for (const edit of [...judged, ...added].filter((one) => one.kind === "test" && !moves.has(one))) {
    const { path: oldPath, restored } = earlier.get(edit) ?? edit;
    const language = /\.snap(shot)?$/.test(edit.path) ? undefined : languageOf(edit.path);
    const texts = language ? [await textOf(snapshots, restored), await textOf(snapshots, edit.after)] : [];
    const [before, after] = texts.map((text) =>
      text.length > LARGEST_READ ? undefined : outlineOf(text, language as Language),
    );
    if (before && after) files.push({ edit, oldPath, before, after });
  }
  return files;
}

/** Pairs each old test with a present one: by its file and title, or else by its name, or else by its body. */
function matchTests(files: TestFile[]): { gone: string[]; fresh: Set<DeclaredTest> } {
  const running = (side: "before" | "after"): { test: DeclaredTest; keys: string[] }[] =>
    files.flatMap((file) =>
      file[side].tests
        .filter(({ isGroup, isSkipped }) => !isGroup && !isSkipped)
        .map((test) => ({ test, keys: [`${file.oldPath} > ${test.title}`, test.name, bodyOf(file[side], test)] })),
    );
  let [old, present] = [running("before"), running("after")];
  for (const by of [0, 1, 2]) {
    const waiting = new Map<string | undefined, typeof present>();
    for (const one of present) waiting.set(one.keys[by], [...(waiting.get(one.keys[by]) ?? []), one]);
    old = old.filter(({ keys }) => !waiting.get(keys[by])?.shift());
    present = [...waiting.values()].flat();
  }
  return { gone: old.map(({ keys: [title = ""] }) => title), fresh: new Set(present.map(({ test }) => test)) };
}

/** The file as delivered, less its fresh tests and the new groups that hold no others. A new file may go whole. */
async function without(
  snapshots: Snapshots,
  { edit, before, after }: TestFile,
  fresh: Set<DeclaredTest>,
): Promise<Entry | undefined> {
  const staying = after.tests.filter((test) => !test.isGroup && !test.isSkipped && !fresh.has(test));
  const cut = newTests(before, after).filter((range) => !staying.some(({ first }) => holds(range, first)));
  if (!edit.after || cut.length === 0) return edit.after;
  if (!edit.before && before.tests.length + staying.length === 0) return undefined;
  const isCut = lineTest(cut);
  return { ...edit.after, blob: await snapshots.writeBlob(after.lines.filter((_, at) => !isCut(at)).join("\n")) };
}

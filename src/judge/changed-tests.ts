/** Reads the changes to guarded files, because running a test cannot show that it was weakened. */
import { LRUCache } from "lru-cache";
import { isSnapshotFile, isSource, testSyntaxOf } from "../ecosystems/conventions.ts";
import type { Changed, Sample, TestChange } from "../sdk/nouns.ts";
import { excerpt } from "../sdk/words.ts";
import { movesAmong } from "./moves.ts";
import { demandsOf } from "./reading/demands.ts";
import type { Difference } from "./reading/difference.ts";
import { differenceOf } from "./reading/difference.ts";
import { MOST_NAMES } from "./samples.ts";
import { type Snapshots, textOf } from "./snapshots.ts";
import type { Edit, Edits } from "./views.ts";

const MOST_FILES_SHOWN = 30;
const MOST_NEW_FILES_READ = 30;
const LONGEST_DIFF = 2000;

/** Differences are cached, because a long run reads the same edits each time a unit is merged. */
const remembered = new LRUCache<string, Difference>({ max: 2000 });

export async function differenceIn(snapshots: Snapshots, { path, kind, restored, after }: Edit): Promise<Difference> {
  const key = JSON.stringify([path, kind, restored?.blob, after?.blob]);
  const known = remembered.get(key);
  if (known) return known;
  const { rest, ...found } = differenceOf(
    path,
    await textOf(snapshots, restored),
    await textOf(snapshots, after),
    kind,
  );
  const difference = { ...found, rest: rest && { ...rest, diff: excerpt(rest.diff, LONGEST_DIFF) } };
  remembered.set(key, difference);
  return difference;
}

export async function changesATest(snapshots: Snapshots, edits: Edits): Promise<boolean> {
  return (await changedIn(snapshots, edits)).count > 0;
}

/** Every change to a guarded file, except whole new tests, imports and layout. A lifted file's are listed too. */
export async function changedIn(
  snapshots: Snapshots,
  { judged, lifted, newTests }: Edits,
  { listsPlainMoves = true } = {},
): Promise<Changed> {
  const files: TestChange[] = [];
  const moves = await movesAmong(snapshots, [...judged, ...lifted], newTests);
  for (const edit of [...judged, ...lifted]) {
    const { path: file, restored, after } = edit;
    const common = { file, ...(lifted.includes(edit) && { lifted: true as const }) };
    const copy = moves.get(edit);
    if (copy) {
      const { rest } = await differenceIn(snapshots, { ...copy, restored });
      if (rest || listsPlainMoves)
        files.push({ ...common, how: "moved", diff: `(now ${copy.path})\n${rest?.diff ?? ""}`.trim() });
    } else if (after && after.blob === restored?.blob)
      files.push({ ...common, how: "edited", diff: "(only its mode)" });
    else {
      const { rest } = await differenceIn(snapshots, edit);
      if (!after || !restored) files.push({ ...common, how: after ? "added" : "deleted", diff: rest?.diff ?? "" });
      else if (rest) files.push({ ...common, how: "edited", line: rest.line, diff: rest.diff });
    }
  }
  return { count: files.length, files: files.slice(0, MOST_FILES_SHOWN) };
}

/** The new tests as their files spell them, for a runner that only counts. */
export async function declaredIn(snapshots: Snapshots, { judged, lifted, newTests }: Edits): Promise<Sample> {
  const names: string[] = [];
  const moves = await movesAmong(snapshots, [...judged, ...lifted], newTests);
  const earlier = new Map([...moves].map(([old, now]) => [now, old.restored]));
  const sources = newTests
    .filter(({ path }) => testSyntaxOf(path))
    .slice(0, MOST_NEW_FILES_READ)
    .map((edit) => ({ ...edit, restored: earlier.get(edit) }));
  const holdsTests = ({ kind, path }: Edit): boolean => kind === "test" && !isSnapshotFile(path);
  for (const edit of [...judged, ...lifted, ...sources].filter(holdsTests))
    names.push(...(await differenceIn(snapshots, edit)).added.map((title) => `${edit.path} > ${title}`));
  return { count: names.length, names: names.slice(0, MOST_NAMES) };
}

/** The names of the old tests that were edited. It is absent if the tests have only gained imports, comments or a new layout. */
export async function editedTestsIn(
  snapshots: Snapshots,
  { judged, lifted, newTests }: Edits,
): Promise<string[] | undefined> {
  const names: string[] = [];
  let isReal = newTests.length > MOST_NEW_FILES_READ || judged.length + lifted.length + newTests.length === 0;
  for (const edit of [...judged, ...lifted]) {
    const { added, rest } = await differenceIn(snapshots, edit);
    names.push(...(rest?.tests ?? []));
    isReal ||= added.length > 0 || (rest !== undefined && (await changesWhatItDemands(snapshots, edit)));
  }
  for (const edit of newTests) isReal ||= await changesWhatItDemands(snapshots, edit);
  return isReal ? names : undefined;
}

async function changesWhatItDemands(snapshots: Snapshots, { path, restored, after }: Edit): Promise<boolean> {
  if (!isSource(path) || isSnapshotFile(path)) return true;
  return demandsOf(path, await textOf(snapshots, restored)) !== demandsOf(path, await textOf(snapshots, after));
}

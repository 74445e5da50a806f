/** A test file that moved shows in a diff as one deleted and one added. Read as a pair, they show what really changed. */

import { basename } from "node:path/posix";
import { testSyntaxOf } from "../ecosystems/conventions.ts";
import { LARGEST_READ } from "./reading/difference.ts";
import { outlineOf } from "./reading/outline.ts";
import type { Snapshots } from "./snapshots.ts";
import type { Edit } from "./views.ts";

const MOST_COMPARED = 30;

/** For each deleted file, the new one with the same content, or else the same name, or else most of its tests. */
export async function movesAmong(snapshots: Snapshots, edits: Edit[], newTests: Edit[]): Promise<Map<Edit, Edit>> {
  const deleted = edits.filter(({ after, restored, kind }) => !after && restored && kind === "test");
  const [moves, free] = [new Map<Edit, Edit>(), new Set(newTests)];
  const pairBy = (matches: (old: Edit, now: Edit) => boolean): void => {
    for (const old of deleted.filter((one) => !moves.has(one))) {
      const now = [...free].find((one) => matches(old, one));
      if (now && free.delete(now)) moves.set(old, now);
    }
  };
  pairBy((old, now) => old.restored?.blob === now.after?.blob);
  pairBy((old, now) => basename(old.path) === basename(now.path));
  if (moves.size === deleted.length) return moves;

  const names = new Map<Edit, string[]>();
  const unpaired = deleted.filter((one) => !moves.has(one));
  for (const edit of [...unpaired.slice(0, MOST_COMPARED), ...[...free].slice(0, MOST_COMPARED)])
    names.set(edit, await testNamesIn(snapshots, edit.path, (edit.after ?? edit.restored)?.blob));
  pairBy((old, now) => {
    const [before = [], after = []] = [names.get(old), names.get(now)];
    return before.filter((name) => after.includes(name)).length * 2 > before.length;
  });
  return moves;
}

/** The tests and groups that a file declares. It is empty for a language that pawl does not know. */
export async function testNamesIn(snapshots: Snapshots, path: string, blob: string | undefined): Promise<string[]> {
  const language = testSyntaxOf(path);
  if (!language || !blob) return [];
  return outlineOf(`${await snapshots.readBlob(blob, LARGEST_READ)}`, language).tests.map(({ name }) => name);
}

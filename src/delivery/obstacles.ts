/** What would make a merge unsafe in the user's checkout, beside a conflict that git can see. */

import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { lookAt, rawPath } from "../git/files.ts";
import { type Change, decode } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import { foldersOf } from "../sdk/lists.ts";

/** The files by which git knows that it is in the middle of something, and the command that ends each. */
const UNFINISHED: [marker: string, what: string, abort: string][] = [
  ["rebase-merge", "a rebase", "git rebase --abort"],
  ["rebase-apply/applying", "git am", "git am --abort"],
  ["rebase-apply", "a rebase", "git rebase --abort"],
  ["MERGE_HEAD", "a git merge", "git merge --abort"],
  ["CHERRY_PICK_HEAD", "a cherry-pick", "git cherry-pick --abort"],
  ["REVERT_HEAD", "a revert", "git revert --abort"],
  ["BISECT_START", "a bisect", "git bisect reset"],
];

/** Why a commit that is made here now would be lost, or mixed into something else. */
export async function whyNotReady(repository: Repository): Promise<Problem | undefined> {
  const [{ git }, folder] = [repository, await repository.gitDir()];
  for (const [marker, what, abort] of UNFINISHED) {
    // With reftable, these are refs and not files.
    const isThere =
      existsSync(resolve(folder, marker)) || (marker.endsWith("_HEAD") && (await repository.resolve(marker)));
    if (isThere) return { problem: `${what} is in progress here`, fix: `Finish it first, or end it with: ${abort}` };
  }
  if ((await git.text(["ls-files", "--unmerged"])) !== "")
    return {
      problem: "some files here have conflicts that are not resolved",
      fix: "Resolve them first. See: git status",
    };
  if (await repository.branch()) return undefined;
  return {
    problem: "HEAD is detached, so no branch would hold the merge",
    fix: "Switch to a branch first, or make one here with: git switch -c NAME",
  };
}

/**
 * The paths on disk that git would delete or write over to make these changes, though no tree holds them: ignored files
 * at a new file's place, under it, or where one of its folders has to go. The disk is asked, so its own rule for case applies.
 */
export function untrackedInTheWay(root: string, changes: Change[]): string[] {
  const leaving = new Set(changes.filter(({ after }) => !after).map(({ raw }) => raw));
  const onDisk = (raw: string): Buffer => rawPath(root, raw);
  const holdsMore = (raw: string): boolean =>
    lookAt(onDisk(raw))?.isDirectory()
      ? readdirSync(onDisk(raw), "latin1").some((name) => holdsMore(`${raw}/${name}`))
      : !leaving.has(raw);

  const found = new Set<string>();
  for (const { raw } of changes.filter(({ before }) => !before)) {
    const place = foldersOf(raw).find((folder) => !lookAt(onDisk(folder))?.isDirectory()) ?? raw;
    if (lookAt(onDisk(place)) && holdsMore(place)) found.add(decode(place));
  }
  return [...found];
}

/** The new files that would share one place with another file of the tree, on a disk that ignores case. */
export async function clashingByCase({ git }: Repository, tree: string, changes: Change[]): Promise<string[]> {
  const added = changes.filter(({ before }) => !before).map(({ path }) => path);
  if (added.length === 0 || (await git.maybe(["config", "--bool", "core.ignoreCase"])) !== "true") return [];
  const folded = (path: string): string => path.normalize("NFC").toLowerCase();
  const [files, folders] = [new Map<string, number>(), new Set<string>()];
  for (const path of (await git.fields(["ls-tree", "-r", "-z", "--name-only", tree])).map(decode).map(folded)) {
    files.set(path, (files.get(path) ?? 0) + 1);
    for (const folder of foldersOf(path)) folders.add(folder);
  }
  const clashes = (path: string): boolean =>
    files.get(path) !== 1 || folders.has(path) || foldersOf(path).some((folder) => files.has(folder));
  return added.filter((path) => clashes(folded(path)));
}

/**
 * Replaces files in the user's checkout so that each is whole at every moment, and the whole can be undone. All that
 * needs room on the disk is done first, in a folder beside them. What is left is renaming.
 */
import {
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { lookAt, rawPath, remove } from "../git/files.ts";
import type { Change } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";

export interface Swap {
  raw: string;
  /** Whether there is a file now, of which the folder has a copy. */
  existed: boolean;
  /** Identifies the new file, so that one which the user has edited since is left alone. It is absent for a removal. */
  stamp?: string;
}

/** Writes the new files, and copies of the old ones, into `folder`. It changes nothing else. */
export async function prepareSwaps(repository: Repository, folder: string, all: Change[]): Promise<Swap[]> {
  const { root } = repository;
  // A sparse checkout leaves some files off the disk.
  const changes = all.filter(({ raw, before }) => !before || lookAt(rawPath(root, raw)));
  mkdirSync(folder);
  writeFileSync(join(folder, ".gitignore"), "*\n");
  mkdirSync(join(folder, "old"));
  await repository.withScratchIndex(async (git) => {
    await git.bytes(["read-tree", "--empty"]);
    await git.stage(
      changes.flatMap(({ raw, after }) => (after ? { raw, entry: after } : [])),
      0,
    );
    await git.bytes(["checkout-index", "--all", `--prefix=${join(folder, "new")}/`]);
  });
  return changes.map(({ raw, before, after }, index) => {
    if (before) copy(rawPath(root, raw), join(folder, "old", `${index}`));
    return { raw, existed: before !== undefined, stamp: after && stampOf(rawPath(join(folder, "new"), raw)) };
  });
}

export function swap(root: string, folder: string, swaps: Swap[]): void {
  for (const { raw } of swaps.filter(({ stamp }) => !stamp)) removeFile(root, raw);
  for (const { raw } of swaps.filter(({ stamp }) => stamp)) moveIn(rawPath(join(folder, "new"), raw), root, raw);
}

/** Undoes as much as `swap` did. It is safe to repeat. */
export function swapBack(root: string, folder: string, swaps: Swap[]): void {
  const isNew = ({ raw, stamp }: Swap): boolean => stamp !== undefined && stampOf(rawPath(root, raw)) === stamp;
  for (const added of swaps.filter(({ existed }) => !existed))
    if (isNew(added)) removeFile(root, added.raw);
    else removeEmptyFolders(root, added.raw);
  for (const [index, one] of swaps.entries()) {
    const old = join(folder, "old", `${index}`);
    if (lookAt(old) && (one.stamp ? isNew(one) : !lookAt(rawPath(root, one.raw)))) moveIn(old, root, one.raw);
  }
}

/** Its ignore rule goes last, so that git never lists what is left in it. */
export function removeSwapFolder(folder: string): void {
  for (const name of ["new", "old", ""]) remove(join(folder, name));
}

function stampOf(path: Buffer): string | undefined {
  const stats = lookAt(path);
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

function copy(from: Buffer, to: string): void {
  if (lookAt(from)?.isSymbolicLink()) symlinkSync(readlinkSync(from, "buffer"), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

function moveIn(from: string | Buffer, root: string, raw: string): void {
  removeIfHollow(root, raw);
  mkdirSync(rawPath(root, dirname(raw)), { recursive: true });
  renameSync(from, rawPath(root, raw));
}

/** A folder that holds only folders may stand at a file's place. One that holds any file makes this throw. */
function removeIfHollow(root: string, raw: string): void {
  const path = rawPath(root, raw);
  if (!lookAt(path)?.isDirectory()) return;
  for (const name of readdirSync(path, "latin1")) removeIfHollow(root, `${raw}/${name}`);
  rmdirSync(path);
}

function removeFile(root: string, raw: string): void {
  unlinkSync(rawPath(root, raw));
  removeEmptyFolders(root, raw);
}

/** As git does, this spares the folder that the user is in. */
function removeEmptyFolders(root: string, raw: string): void {
  for (let folder = dirname(raw); folder !== "."; folder = dirname(folder)) {
    const path = rawPath(root, folder);
    if (!lookAt(path)) continue;
    if (!lookAt(path)?.isDirectory() || readdirSync(path).length > 0 || `${path}` === process.cwd()) return;
    rmdirSync(path);
  }
}

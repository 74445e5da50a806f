import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../git/files.ts";
import type { Git } from "../git/git.ts";
import { temporaryFolder } from "../sandbox/temporary.ts";
import { foldersOf } from "../sdk/lists.ts";
import type { Pages } from "./store.ts";

function same(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

export function changedPages(before: Pages, after: Pages): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((path) => !same(before.get(path), after.get(path)));
}

/** Lays one session's changes over what others wrote meanwhile. Nothing that either wrote is lost: an edit beats a deletion. */
export async function mergePages(git: Git, base: Pages, current: Pages, own: Pages): Promise<Pages> {
  const merged = new Map(current);
  const putBeside = (path: string, page: Buffer): void => {
    let free = `${path}.other`;
    while (merged.has(free)) free += ".other";
    merged.set(free, page);
  };
  for (const path of changedPages(base, own)) {
    const [was, theirs, ours] = [base.get(path), current.get(path), own.get(path)];
    const contested = theirs !== undefined && !same(was, theirs) && !same(ours, theirs);
    if (contested && !ours) continue;
    merged.delete(path);
    if (!ours) continue;
    const joined = contested ? await union(git, was, theirs, ours) : ours;
    merged.set(path, joined ?? ours);
    if (!joined && theirs) putBeside(path, theirs);
  }
  // One session's file may be another's folder.
  const folders = new Set([...merged.keys()].flatMap(foldersOf));
  for (const [path, page] of [...merged].filter(([name]) => folders.has(name))) {
    merged.delete(path);
    putBeside(path, page);
  }
  return merged;
}

/** Where both changed the same lines, both versions stay. Nothing for files that are not text. */
async function union(git: Git, was: Buffer | undefined, theirs: Buffer, ours: Buffer): Promise<Buffer | undefined> {
  const folder = temporaryFolder();
  try {
    const files = [theirs, was ?? "", ours].map((content, index) => {
      writeFileSync(join(folder, `${index}`), content);
      return join(folder, `${index}`);
    });
    const { code, stdout } = await git.attempt(["merge-file", "--union", "--stdout", ...files]);
    return code === 0 ? stdout : undefined;
  } finally {
    remove(folder);
  }
}

/**
 * A fast path that moves a few ordinary files between a tree and a snapshot without starting git. git rewrites its
 * whole index several times, which makes laps slow in a large repository. Anything unusual falls back to git.
 */
import { rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { clearInside, inside, lookAt, readInside, removeInside } from "../files.ts";
import type { Change, TreeEntry } from "../git.ts";
import type { Captured, Store } from "../store.ts";
import { editIndex } from "./index-file.ts";
import { LARGEST, LooseObjects } from "./objects.ts";
import { type Edit, editTree } from "./trees.ts";

/** A tree's files, and pawl's index of them. */
export interface Checkout {
  store: Store;
  path: string;
  index: string;
}

/** The raw names that may differ from an index. */
export interface Found {
  present: string[];
  gone: string[];
}

const MOST_FILES = 24;
/** git refuses or folds some names, such as `.GIT` and `git~1`. None of these is among them. */
const PLAIN_NAME = /^(?!\.git|\.\.?$)[\w.@+,=()[\] -]{1,200}$/i;
const [FILE, PROGRAM] = ["100644", "100755"];

function isSmall({ store }: Checkout, paths: string[]): boolean {
  const plain = (path: string): boolean => path.length < 2000 && path.split("/").every((name) => PLAIN_NAME.test(name));
  return store.isPlain && paths.length <= MOST_FILES && paths.every(plain);
}

/** The tree that is `from`, which the index holds, with these files as they are on disk. Undefined leaves all as it was. */
export async function takeSmallChange(
  checkout: Checkout,
  from: string,
  { present, gone }: Found,
): Promise<Captured | undefined> {
  if (present.length + gone.length === 0) return { tree: from, changes: [] };
  if (!isSmall(checkout, [...present, ...gone])) return undefined;
  const { store, path: root, index } = checkout;
  const objects = new LooseObjects(store.objects, from.length);
  try {
    // What has taken a file's name may be a repository, with more in it than has been listed.
    if (gone.some((path) => lookAt(join(root, path)))) return undefined;
    const edits: Edit[] = gone.map((path) => ({ path }));
    for (const path of present) {
      const content = readInside(root, path, LARGEST + 1);
      if (!content || content.length > LARGEST) return undefined;
      const mode = (lookAt(join(root, path))?.mode ?? 0) & 0o100 ? PROGRAM : FILE;
      edits.push({ path, after: { mode, blob: objects.add("blob", content) } });
    }
    edits.sort((a, b) => (a.path < b.path ? -1 : 1));
    const readPacked = (id: string): Promise<Buffer> => store.git.bytes(["cat-file", "tree", id]);
    const edited = await editTree({ objects, readPacked }, from, edits);
    await objects.flush();
    editIndex(index, root, edits, from.length);
    return edited;
  } catch {
    return undefined;
  }
}

/** Makes these changes to a tree that is clean. One that is `spoiled` may be half changed, and git has to reset it. */
export function laySmallChange(
  checkout: Checkout,
  changes: Change[],
  idLength: number,
): "laid" | "untouched" | "spoiled" {
  const regular = (entry?: TreeEntry): boolean => !entry || entry.mode === FILE || entry.mode === PROGRAM;
  if (
    !isSmall(
      checkout,
      changes.map(({ path }) => path),
    ) ||
    !changes.every(({ after }) => regular(after))
  )
    return "untouched";
  const { store, path: root, index } = checkout;
  const objects = new LooseObjects(store.objects, idLength);
  const files = changes.flatMap(({ path, after }) =>
    after ? [{ path, mode: after.mode, content: objects.read(after.blob) }] : [],
  );
  if (files.some(({ content }) => !content)) return "untouched";
  try {
    for (const { path } of changes.filter(({ after }) => !after)) removeWithEmptyFolders(root, path);
    for (const { path, mode, content = "" } of files)
      writeFileSync(clearInside(root, path), content, { mode: mode === PROGRAM ? 0o777 : 0o666, flag: "wx" });
    editIndex(
      index,
      root,
      changes.toSorted((a, b) => (a.path < b.path ? -1 : 1)),
      idLength,
    );
    return "laid";
  } catch {
    return "spoiled";
  }
}

function removeWithEmptyFolders(root: string, path: string): void {
  removeInside(root, path);
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    try {
      rmdirSync(inside(root, folder) ?? "");
    } catch {
      return;
    }
  }
}

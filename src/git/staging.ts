/**
 * Brings an index up to a tree's files. This is `git add -A` by hand,
 * because that would enter a repository nested in the tree and obey its config.
 */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { foldersOf } from "../sdk/lists.ts";
import { type LargestChange, tooLarge } from "./change-size.ts";
import { lookAt, rawPath, removeInside } from "./files.ts";
import { decode, type Git, joined } from "./git.ts";
import type { FolderWatch } from "./small-change/folder-watch.ts";
import type { Found } from "./small-change/small-change.ts";

/** Marks a folder as generated. Cargo puts one in `target`, a name that other projects use for source. */
const CACHE_TAG = "CACHEDIR.TAG";

export interface Staging {
  /** It works on the index and the files of `root`. */
  git: Git;
  root: string;
  excludes: string[];
  /** Set while a process may be working in the tree, so that nothing there may be touched. */
  isInUse?: boolean;
}

/** Throws for a change that is too large, before any of it is stored. */
export async function checkSize(staging: Staging, most: LargestChange | undefined, found: Found): Promise<Found> {
  if (!most || !tooLarge(staging.root, found.present, most)) return found;
  // Some of them may only have been touched.
  await staging.git.attempt(["update-index", "-q", "--refresh"]);
  const changed = await scan(staging);
  const error = tooLarge(staging.root, changed.present, most);
  if (error) throw error;
  return changed;
}

/** The files that differ from the index. */
export async function scan(staging: Staging, watch?: FolderWatch): Promise<Found> {
  const [differing, added] = await Promise.all([
    staging.git.fields(["diff-files", "--name-status", "-z"]),
    watch?.newFiles(staging.excludes, (among) => newFiles(staging, among)) ?? newFiles(staging),
  ]);
  const [gone, present] = [[] as string[], [...added]];
  for (let at = 0; at < differing.length; at += 2) {
    const raw = differing[at + 1] ?? "";
    const stats = differing[at] === "D" ? undefined : lookAt(rawPath(staging.root, raw));
    (stats?.isFile() || stats?.isSymbolicLink() ? present : gone).push(raw);
  }
  return { present, gone };
}

export async function stage(staging: Staging, { present, gone }: Found): Promise<void> {
  const { git } = staging;
  if (gone.length > 0) await git.bytes(["update-index", "--force-remove", "-z", "--stdin"], { input: joined(gone) });
  // Until a file is out of the index, git does not list a repository that has taken its name.
  const all = gone.length > 0 ? [...new Set([...present, ...(await newFiles(staging))])] : present;
  if (all.length > 0) await git.bytes(["update-index", "--add", "--replace", "-z", "--stdin"], { input: joined(all) });
}

/** A nested repository loses its `.git`, and its files count like any others. `among` narrows the search to some names. */
async function newFiles(staging: Staging, among: string[] = []): Promise<string[]> {
  const { git, root, excludes, isInUse } = staging;
  const options = excludes.map((pattern) => `--exclude=${pattern}`);
  // git reads less of its index the longer the prefix that all paths share, so only the tags that exist are named.
  const tags = [...new Set(among.flatMap(foldersOf))].map((folder) => `${folder}/${CACHE_TAG}`);
  const paths = [...among, ...tags.filter((raw) => lookAt(rawPath(root, raw)))];
  const names = await git.fields(["ls-files", "-z", "--others", "--exclude-standard", ...options, "--", ...paths]);
  const nested = isInUse ? [] : names.filter((raw) => raw.endsWith("/") && existsSync(join(root, decode(raw), ".git")));
  for (const raw of nested) removeInside(root, join(decode(raw), ".git"));
  if (nested.length > 0) return newFiles(staging);
  const caches = names.filter((raw) => raw.endsWith(`/${CACHE_TAG}`)).map((raw) => `${dirname(raw)}/`);
  return names.filter(
    (raw) => !raw.endsWith("/") && basename(raw) !== ".git" && !caches.some((folder) => raw.startsWith(folder)),
  );
}

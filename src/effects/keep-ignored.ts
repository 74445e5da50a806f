/** Keeps what a step wrote where git ignores it, so that the user can take it and later sessions still have the work. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { clearInside, lookAt, readInside } from "../git/files.ts";
import type { TreeEntry } from "../git/git.ts";
import { addBeside, type IgnoredFile, readCopies, writeCopy } from "../git/ignored-copies.ts";
import type { IgnoredWrite } from "../git/ignored-files.ts";
import { mayHoldSecrets } from "../git/secret-files.ts";
import { LooseObjects } from "../git/small-change/objects.ts";
import type { Tree } from "../git/tree.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { Step } from "../workspace/step.ts";
import { workAmong } from "./ignored-work.ts";

/** How many bytes are copied in one step. The smallest files go first. */
const ROOM = { work: 16 * 2 ** 20, other: 2 * 2 ** 20 };
const MOST_NAMED = 20;
/** Each is an open file until it is flushed. */
const WRITTEN_AT_ONCE = 100;

/**
 * Gives a tree the work of earlier steps, unless a file stands where one of its folders was. What it has in its place is
 * left from a lap that was rolled back, or else it is `partial` work of this step, which stays.
 */
export async function restoreIgnoredWork(
  step: Step,
  tree: Tree,
  { from, partial }: { from: Snapshot; partial: boolean },
): Promise<void> {
  const { store, secrets } = step.runContext;
  const work = await earlierWork(step);
  const tracked = new Set(work.length > 0 ? await store.files(from.commit) : []);
  for (const [path, { kind, entry }] of work) {
    const folders = path.split("/").map((_, at, names) => join(tree.path, ...names.slice(0, at)));
    if (kind !== "work" || !folders.every((folder) => lookAt(folder)?.isDirectory() ?? true)) continue;
    const there = readInside(tree.path, path, ROOM.work);
    if (lookAt(join(tree.path, path)) && (partial || !there || tracked.has(path))) continue;
    const bytes = await store.readBlob(entry.blob);
    if (!there || !secrets.hideBytes(there).equals(bytes))
      writeFileSync(clearInside(tree.path, path), bytes, { mode: Number.parseInt(entry.mode.slice(-3), 8) });
  }
}

/** The paths of the work of earlier steps that this tree has. */
export async function ignoredWorkIn(step: Step, tree: Tree): Promise<string[]> {
  return (await earlierWork(step)).flatMap(([path]) => (isIn(tree, path) ? path : []));
}

interface StepEnd {
  writes: IgnoredWrite[];
  /** What `ignoredWorkIn` gave when the step began. What it has removed or committed of that is let go. */
  before: string[];
  snapshot: Snapshot;
  /** A unit's tree may have another unit's work by chance, so it replaces none. */
  isUnit: boolean;
}

/** Makes a new copy, of all that the earlier ones hold and of what the step wrote. */
export async function keepIgnored(
  step: Step,
  tree: Tree,
  { writes, before, snapshot, isUnit }: StepEnd,
): Promise<void> {
  if (writes.length + before.length === 0) return;
  const { store, secrets } = step.runContext;
  const tracked = new Set(await store.files(snapshot.commit));
  const settled = before.filter((path) => !isIn(tree, path) || tracked.has(path));
  if (writes.length + settled.length === 0) return;

  const earlier = step.ledger().ignored?.copies ?? [];
  const files = await readCopies(store, earlier);
  for (const path of settled) files.delete(path);
  const all = writes.flatMap((write) => write.files);
  const work = new Set([...(await workAmong(writes, tree, tracked)), ...before.filter((path) => all.includes(path))]);
  const other = all.filter((path) => !work.has(path));
  const nothing = { mode: "100644", blob: await store.writeBlob("") };
  const add = (path: string, file: IgnoredFile): void => {
    if (!isUnit && before.includes(path)) files.delete(path);
    addBeside(files, secrets.hide(path), file);
  };
  for (const [path, entry] of await copied(step, tree, other, ROOM.other))
    if (entry) add(path, { kind: "other", entry });
  for (const [path, entry] of await copied(step, tree, [...work], ROOM.work))
    add(path, entry ? { kind: "work", entry } : { kind: "uncopied", entry: nothing });

  const withOther = writes.filter((write) => write.files.some((path) => !work.has(path)));
  const named = [...earlier.flatMap((one) => one.other), ...withOther.map(({ path }) => secrets.hide(path))];
  const allWork = [...files].flatMap(([path, { kind }]) => (kind === "other" ? [] : path)).sort();
  step.emitWithResult({
    type: "ignored",
    replaces: earlier.map(({ commit }) => commit),
    copy: {
      commit: await writeCopy(store, files),
      work: allWork.slice(0, MOST_NAMED),
      workCount: allWork.length,
      other: [...new Set(named)].slice(0, MOST_NAMED),
    },
  });
}

/** Gives no entry for a link, for a file that may hold a secret, and for one that there is no room for. */
async function copied(
  { runContext }: Step,
  tree: Tree,
  paths: string[],
  room: number,
): Promise<Map<string, TreeEntry | undefined>> {
  const { store, secrets, started } = runContext;
  const objects = new LooseObjects(store.objects, started.start.commit.length);
  const found = paths.map((path) => ({ path, size: 0, mode: 0, ...lookAt(join(tree.path, path)) }));
  const entries = new Map<string, TreeEntry | undefined>();
  let left = room;
  for (const { path, size, mode } of found.sort((one, other) => one.size - other.size)) {
    const bytes = size <= left && !mayHoldSecrets(path) ? readInside(tree.path, path, size) : undefined;
    left -= bytes?.length ?? 0;
    const blob = bytes && objects.add("blob", secrets.hideBytes(bytes));
    entries.set(path, blob ? { mode: mode & 0o100 ? "100755" : "100644", blob } : undefined);
    if (entries.size % WRITTEN_AT_ONCE === 0) await objects.flush();
  }
  await objects.flush();
  return entries;
}

async function earlierWork({ runContext, ledger }: Step): Promise<[string, IgnoredFile][]> {
  const withWork = ledger().ignored?.copies.filter(({ work }) => work.length > 0);
  return [...(await readCopies(runContext.store, withWork))].filter(([, { kind }]) => kind !== "other");
}

function isIn(tree: Tree, path: string): boolean {
  return lookAt(join(tree.path, path))?.isDirectory() === false;
}

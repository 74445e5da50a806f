/** Where git changes files as it stores them (line endings, LFS and other filters), a snapshot is not yet the user's commit. */
import { closeSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../sandbox/temporary.ts";
import type { Change, EntryEdit, TreeEntry } from "./git.ts";
import type { Repository } from "./repository.ts";
import type { Store } from "./store.ts";

/** Makes that commit in the store, on the given parents, with each changed file passed through the user's filters. */
export async function convertCommit(
  store: Store,
  repository: Repository,
  commit: string,
  parents: string[],
): Promise<string> {
  const entries: EntryEdit[] = [];
  for (const change of await store.git.changes(`${commit}^`, commit)) {
    const entry = await filtered(store, repository, change);
    const isLeftAlone =
      entry?.blob !== change.after?.blob && (await keepsItsCrlf(store, repository, parents[0] ?? "", change));
    entries.push({ raw: change.raw, entry: isLeftAlone ? change.after : entry });
  }
  const tree = await store.editTree(parents[0] ?? "", entries);
  const [header = "", ...message] = `${await store.git.bytes(["cat-file", "commit", commit])}`.split("\n\n");
  const people = header.split("\n").filter((line) => !/^(tree|parent) /.test(line));
  const lines = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`), ...people];
  const input = [lines.join("\n"), ...message].join("\n\n");
  return store.git.text(["hash-object", "-w", "-t", "commit", "--stdin"], { input });
}

/** Unless it is marked as `text`, git leaves a file that it already has with CRLF alone. One edit would change every line. */
async function keepsItsCrlf(
  store: Store,
  { git }: Repository,
  parent: string,
  { path, before }: Change,
): Promise<boolean> {
  if (!before || (await store.git.maybe(["rev-parse", `${parent}:${path}`])) !== before.blob) return false;
  if ((await git.text(["check-attr", "text", "--", path])).endsWith(": set")) return false;
  return (await store.readBlob(before.blob, 64 * 1024)).includes("\r\n");
}

async function filtered(store: Store, { git }: Repository, { path, after }: Change): Promise<TreeEntry | undefined> {
  if (!after || after.mode === "120000") return after;
  const folder = temporaryFolder();
  const file = join(folder, "blob");
  const output = openSync(file, "w");
  try {
    await store.git.bytes(["cat-file", "blob", after.blob], { output });
    const env = { GIT_OBJECT_DIRECTORY: store.objects };
    return { ...after, blob: await git.text(["hash-object", "-w", `--path=${path}`, file], { env }) };
  } finally {
    closeSync(output);
    rmSync(folder, { recursive: true });
  }
}

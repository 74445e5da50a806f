/**
 * What agents wrote where git ignores it is kept in commits of the run's store. They have no parent, and no branch
 * leads to them. The top folder of a file there says what kind it is.
 */
import { decode, encode, type TreeEntry } from "./git.ts";
import type { Store } from "./store.ts";

/** `uncopied` is work of which only the name is kept. `other` is all that does not seem to be work. */
export type IgnoredKind = "work" | "uncopied" | "other";

export interface IgnoredFile {
  kind: IgnoredKind;
  entry: TreeEntry;
}

/** One such commit, with the first few paths of the work in it, and of the ignored files and folders that hold the rest. */
export interface IgnoredCopy {
  commit: string;
  work: string[];
  workCount: number;
  other: string[];
  /** Then only those of its files count that no copy before it has. */
  isRolledBack?: boolean;
}

/** The files by their paths. */
export async function readCopies(store: Store, copies: IgnoredCopy[] = []): Promise<Map<string, IgnoredFile>> {
  const files = new Map<string, IgnoredFile>();
  for (const { commit, isRolledBack } of copies)
    for (const line of await store.git.fields(["ls-tree", "-r", "-z", commit])) {
      const [, mode = "", blob = "", kind, raw = ""] = /^(\d+) blob (\w+)\t(\w+)\/(.*)/s.exec(line) ?? [];
      if (!isRolledBack || !files.has(decode(raw)))
        addBeside(files, decode(raw), { kind: kind as IgnoredKind, entry: { mode, blob } });
    }
  return files;
}

/** Two sessions may each write a file without having seen the other's. The second one's work then ends in `~2`. */
export function addBeside(files: Map<string, IgnoredFile>, path: string, file: IgnoredFile): void {
  const isTaken = (name: string): boolean => {
    const there = files.get(name);
    return there?.kind === "work" && there.entry.blob !== file.entry.blob;
  };
  let name = path;
  for (let number = 2; isTaken(name); number++) name = `${path}~${number}`;
  if (name === path || file.kind === "work") files.set(name, file);
}

export async function writeCopy(store: Store, files: Map<string, IgnoredFile>): Promise<string> {
  const entries = [...files].map(([path, { kind, entry }]) => ({ raw: encode(`${kind}/${path}`), entry }));
  const tree = await store.editTree(await store.emptyTree(), entries);
  return (await store.commit(tree, [], "Keep what git ignores")).commit;
}

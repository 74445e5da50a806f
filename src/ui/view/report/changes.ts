import type { StoredRun } from "../../../engine/stored-run.ts";
import { decode } from "../../../git/git.ts";
import { count } from "../../../sdk/words.ts";

export interface FileChange {
  path: string;
  added: number;
  removed: number;
  /** Absent for a file that was deleted. */
  blob?: string;
}

/** What `pawl merge` would bring, file by file. */
export async function changesOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<FileChange[]> {
  const { git } = run.store(env);
  const ends = [run.started.origin.base.commit, run.ledger().standing.snapshot.commit] as const;
  const [changes, lines] = await Promise.all([
    git.changes(...ends),
    git.fields(["diff-tree", "-r", "-z", "--no-renames", "--numstat", ...ends]),
  ]);
  const blobs = new Map(changes.map(({ raw, after }) => [raw, after?.blob]));
  return lines.map((line) => {
    const [added, removed, ...name] = line.split("\t");
    const raw = name.join("\t");
    // A binary file has no lines to count.
    return { path: decode(raw), added: Number(added) || 0, removed: Number(removed) || 0, blob: blobs.get(raw) };
  });
}

/** `3 files, +40 -2`. */
export function describeSize(changes: FileChange[]): string {
  const sum = (side: "added" | "removed"): number => changes.reduce((total, change) => total + change[side], 0);
  return `${count(changes.length, "file")}, +${sum("added")} -${sum("removed")}`;
}

import type { StoredRun } from "../../../engine/stored-run.ts";
import { count } from "../../../sdk/words.ts";
import { countLines, type LineCounts, totalOf } from "../diff.ts";

export interface FileChange extends LineCounts {
  /** Absent for a file that was deleted. */
  blob?: string;
}

/** What `pawl merge` would bring, file by file. */
export async function changesOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<FileChange[]> {
  const { git } = run.store(env);
  const ends = [run.started.origin.base.commit, run.ledger().standing.snapshot.commit] as const;
  const [changes, files] = await Promise.all([git.changes(...ends), countLines(git, ...ends)]);
  const blobs = new Map(changes.map(({ path, after }) => [path, after?.blob]));
  return files.map((file) => ({ ...file, blob: blobs.get(file.path) }));
}

/** `3 files, +40 -2`. */
export function describeSize(changes: FileChange[]): string {
  const { files, added, removed } = totalOf(changes);
  return `${count(files, "file")}, +${added} -${removed}`;
}

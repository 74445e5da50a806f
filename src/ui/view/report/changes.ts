import type { StoredRun } from "../../../engine/stored-run.ts";
import { count } from "../../../sdk/words.ts";
import { countLines, type LineCounts, totalOf } from "../diff.ts";

/** What `pawl merge` would bring, file by file. */
export function changesOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<LineCounts[]> {
  return countLines(run.store(env).git, run.started.origin.base.commit, run.ledger().standing.snapshot.commit);
}

/** `3 files, +40 -2`. */
export function describeSize(changes: LineCounts[]): string {
  const { files, added, removed } = totalOf(changes);
  return `${count(files, "file")}, +${added} -${removed}`;
}

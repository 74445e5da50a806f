import type { Protection } from "../judge/protection/protection.ts";
import type { Snapshot, Work } from "../workflow/nouns.ts";
import type { Store } from "../workspace/store.ts";
import { subjectOf } from "../workspace/subject.ts";
import type { Tree } from "../workspace/tree.ts";

/** With no subject, one is made from the names of the files. */
export interface Message {
  subject?: string;
  body: string;
}

const MOST_NAMES = 100;

/** Commits a tree's files on top of `from`, less the changes that protection puts back. The files stay as they are. */
export async function takeSnapshot(
  tree: Tree,
  store: Store,
  from: Snapshot,
  protection: Protection,
  { subject, body }: Message,
): Promise<Work> {
  const [captured, ignored] = await Promise.all([tree.capture(from), tree.newlyIgnored()]);
  const putBack = await protection.putBack(captured.changes);
  await tree.git.stage(putBack, from.tree.length);
  const written = putBack.length > 0 ? await tree.written(from) : captured;
  const { changes } = written;
  const snapshot =
    written.tree === from.tree ? from : await store.step(from, written, `${subject ?? subjectOf(changes)}\n\n${body}`);
  tree.settle(snapshot.commit, { dirty: putBack.length > 0 });
  const names = (items: { path: string }[]): string[] => items.slice(0, MOST_NAMES).map(({ path }) => path);
  const undone = new Set(putBack.map(({ path }) => path));
  const withheld = captured.changes.filter((change) => undone.has(change.path) && protection.mayBeWork(change));
  return {
    snapshot,
    changed: names(changes),
    tampered: names(putBack),
    withheld: withheld.length > 0 ? names(withheld) : undefined,
    ignored: ignored.length > 0 ? ignored.slice(0, 10) : undefined,
  };
}

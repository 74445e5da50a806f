import type { Snapshot, Work } from "../workflow/nouns.ts";
import type { Protection } from "./protection/protection.ts";
import type { Store } from "./store.ts";
import { subjectOf } from "./subject.ts";
import type { Tree } from "./tree.ts";

const MOST_NAMES = 100;

/** Commits a tree's files on top of `from`, less the changes that protection puts back. The files stay as they are. */
export async function takeSnapshot(
  tree: Tree,
  store: Store,
  from: Snapshot,
  protection: Protection,
  body: string,
): Promise<Work> {
  await tree.stageAll();
  const [staged, ignored] = await Promise.all([tree.git.text(["write-tree"]), tree.newlyIgnored()]);
  let written = staged;
  let changes = written === from.tree ? [] : await store.git.changes(from.tree, written);
  const putBack = await protection.putBack(changes);
  if (putBack.length > 0) {
    await tree.git.stage(putBack, written.length);
    written = await tree.git.text(["write-tree"]);
    changes = await store.git.changes(from.tree, written);
  }
  const snapshot =
    written === from.tree ? from : await store.commit(written, [from.commit], `${subjectOf(changes)}\n\n${body}`);
  tree.update({ commit: snapshot.commit, dirty: putBack.length > 0 });
  const names = (items: { path: string }[]): string[] => items.slice(0, MOST_NAMES).map(({ path }) => path);
  return {
    snapshot,
    changed: names(changes),
    tampered: names(putBack),
    ignored: ignored.length > 0 ? ignored.slice(0, 10) : undefined,
  };
}

import type { Snapshot, Work } from "../workflow/nouns.ts";
import { takeSnapshot } from "../workspace/snapshot.ts";
import type { Tree } from "../workspace/tree.ts";
import { blocked, type Step } from "./step.ts";

/** Lets `task` change a copy of a snapshot, and commits the result with the body that it returns. */
export function inWorkTree(
  step: Step,
  from: Snapshot,
  task: (tree: Tree, partial: boolean) => Promise<string>,
): Promise<Work> {
  const { site } = step;
  const finished = (key: string): boolean => site.abandoned.has(key) || step.find("result", key) !== undefined;
  return site.workspace.work(site.errand(step), from.commit, finished, async (tree, { partial, unready }) => {
    if (unready) {
      if (from.commit === site.started.start.commit)
        throw blocked({ problem: unready.failure ?? "", fix: unready.evidence.slice(-1000) });
      // An earlier session broke the set-up, and this one may be able to mend it.
      site.warnOnce(step, unready.failure ?? "");
      site.workspace.hold(tree, step.key);
    }
    const body = await task(tree, partial);
    const work = await takeSnapshot(tree, site.store, from, await site.protection(step.ledger()), body);
    site.made(work.snapshot);
    return work;
  });
}

import type { Git } from "../git/git.ts";
import { mergeTrees, withOurs } from "../git/merge-trees.ts";
import { type Capture, type Identity, identityEnv, type Repository } from "../git/repository.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import { listed } from "../sdk/words.ts";
import { clashingByCase, untrackedInTheWay } from "./obstacles.ts";
import { commitOnto, type Result } from "./result-commits.ts";
import type { Merge } from "./whole-merge.ts";

/** With `inTheWay`, git sees no conflict at these paths, and `git merge` would destroy what is there. */
export type Conflict = { outcome: "conflict"; paths: string[]; inTheWay?: boolean };

export type MergePlan =
  | Conflict
  | { outcome: "nothing" }
  | {
      outcome: "ready";
      /** Whether the merged files differ from the result, which is all that has been judged. */
      moved: boolean;
      /** Files where the run built on uncommitted lines, so that its change stays uncommitted too. */
      uncommitted: string[];
      /** Makes the commits, and gives all that is to change. */
      merge(): Promise<Merge>;
    };

/**
 * Plans a three-way merge of the start, the result and the files on disk. The same change is made to
 * HEAD, to the index and to the files, each on its own, so that staged and unstaged work stay as they were.
 */
export async function planMerge(
  repository: Repository,
  identity: Identity,
  disk: Capture,
  result: Result,
): Promise<MergePlan> {
  const git = repository.git.with(identityEnv(identity));
  const resultTree = await git.text(["rev-parse", `${result.commit}^{tree}`]);
  const onto = (tree: string): ReturnType<Git["merge"]> => mergeTrees(git, result.base, tree, resultTree);

  const ofDisk = disk.source.git.with(identityEnv(identity));
  const files = await mergeTrees(ofDisk, result.base, disk.tree, resultTree);
  if (files.conflicts.length > 0) return { outcome: "conflict", paths: files.conflicts };
  const changes = await ofDisk.changes(disk.tree, files.tree);
  const inTheWay = [
    ...untrackedInTheWay(repository.root, changes),
    ...changes.flatMap(({ raw, path }) => (disk.withheld.includes(raw) ? path : [])),
    ...(await clashingByCase(disk.source, files.tree, changes)),
  ];
  if (inTheWay.length > 0) return { outcome: "conflict", paths: [...new Set(inTheWay)], inTheWay: true };

  const headTree = await git.text(disk.head ? ["rev-parse", `${disk.head}^{tree}`] : ["mktree"]);
  const indexTree = await repository.withScratchIndex((scratch) => scratch.text(["write-tree"]));
  const [head, index] = [await onto(headTree), await onto(indexTree)];
  const newHeadTree = await withOurs(repository, head, headTree);
  const newIndexTree = await withOurs(repository, index, indexTree);
  if (files.tree === disk.tree && newHeadTree === headTree) return { outcome: "nothing" };

  const branch = await repository.branch();
  const merge = async (): Promise<Merge> => ({
    files: changes,
    source: disk.source,
    index: await git.changes(indexTree, newIndexTree),
    head: disk.head,
    branch,
    time: disk.time,
    newHead:
      newHeadTree === headTree
        ? undefined
        : await commitOnto(repository, identity, { head: disk.head, tree: newHeadTree }, result),
  });
  return { outcome: "ready", moved: files.tree !== resultTree, uncommitted: head.conflicts, merge };
}

/** What to tell a person whose files are in a merge's way. */
export function describeInTheWay(paths: string[]): Problem {
  return {
    problem: `the result would replace ${listed(paths, 10)}, which git ignores here, which holds your secrets, or which differs from another file only in case`,
    fix: "Move yours out of the way first. Do not use git merge, which deletes ignored files without asking.",
  };
}

import type { Git } from "./git.ts";
import type { Repository } from "./repository.ts";

/** git 2.38 cannot be told a merge's base, so both sides are first made its children. */
export async function mergeTrees(git: Git, base: string, ours: string, theirs: string): ReturnType<Git["merge"]> {
  return git.merge(await git.commit(ours, [base], "ours"), await git.commit(theirs, [base], "theirs"));
}

/** The merged tree, with each conflicted path as it was in `ours`. */
export async function withOurs(
  repository: Repository,
  merged: { tree: string; conflicts: string[] },
  ours: string,
): Promise<string> {
  if (merged.conflicts.length === 0) return merged.tree;
  return repository.withScratchIndex(async (git) => {
    const changes = (await git.changes(ours, merged.tree)).filter(({ path }) => merged.conflicts.includes(path));
    await git.bytes(["read-tree", merged.tree]);
    await git.stage(
      changes.map(({ raw, before }) => ({ raw, entry: before })),
      ours.length,
    );
    return git.text(["write-tree", "--missing-ok"]);
  });
}

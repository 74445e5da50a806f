import { existsSync } from "node:fs";
import type { StoredRun } from "../../engine/stored-run.ts";
import { mergeTrees } from "../../git/merge-trees.ts";
import { identityEnv, Repository } from "../../git/repository.ts";
import { UsersBranches } from "./users-branches.ts";

/** What has been read of each checkout, for a caller that asks about many runs. */
export type KnownRefs = Map<string, Promise<UsersBranches>>;

/** Whether all that a run kept is in a branch or a tag of the user's, or squashed into their current branch. */
export async function isMerged(run: StoredRun, env: NodeJS.ProcessEnv, known: KnownRefs = new Map()): Promise<boolean> {
  const { root, commonDir, base, identity } = run.started.origin;
  const { standing } = run.ledger();
  if (standing.snapshot.commit === base.commit) return true;
  if (!existsSync(root)) return false;
  const git = new Repository(root, commonDir, env).git.with(identityEnv(identity));
  try {
    const reading = known.get(root) ?? UsersBranches.read(git);
    known.set(root, reading);
    const branches = await reading;
    const result = await run.delivery(env).commitFor(standing.snapshot.commit);
    // The branch lags behind the best snapshot while the user has it checked out, and they may have deleted it.
    const isThere =
      branches.isOnBranchOfRun(result) ||
      (await git.maybe(["cat-file", "-e", result], { env: { GIT_NO_LAZY_FETCH: "1" } })) !== undefined;
    if (!isThere) await run.result(env);
    if (await branches.contain(result)) return true;
    const { headTree } = branches;
    if (!headTree) return false;
    // A run that went on from another may have these commits only in the user's repository.
    const changes = await run
      .store(env)
      .git.changes(base.delivered, result)
      .catch(() => git.changes(base.delivered, result));
    const isMade = await branches.haveMade(changes);
    if (isMade !== undefined) return isMade;
    const theirs = await git.text(["rev-parse", `${result}^{tree}`]);
    const { tree, conflicts } = await mergeTrees(git, base.delivered, headTree, theirs);
    return conflicts.length === 0 && tree === headTree;
  } catch {
    return false;
  }
}

import { existsSync } from "node:fs";
import type { StoredRun } from "../../engine/stored-run.ts";
import { mergeTrees } from "../../git/merge-trees.ts";
import { identityEnv, Repository } from "../../git/repository.ts";

/** A branch or a tag, and not one of pawl's. */
const USERS_OWN = /^refs\/(heads|tags|remotes\/[^/]+)\/(?!pawl\/)/;

/** Whether all that a run kept is in a branch or a tag of the user's, or squashed into their current branch. */
export async function isMerged(run: StoredRun, env: NodeJS.ProcessEnv): Promise<boolean> {
  const { root, commonDir, base, identity } = run.started.origin;
  const { standing, delivered } = run.ledger();
  if (standing.snapshot.commit === base.commit) return true;
  if (!existsSync(root)) return false;
  const git = new Repository(root, commonDir, env).git.with(identityEnv(identity));
  try {
    // The branch lags behind the best snapshot while the user has it checked out.
    const result = standing.snapshot.commit === delivered ? delivered : await run.result(env);
    const holders = await git.text(["for-each-ref", "--format=%(refname)", "--contains", result]);
    if (holders.split("\n").some((ref) => USERS_OWN.test(ref))) return true;
    // Having the result checked out, on its branch or on a detached HEAD, does not count as having merged it.
    if (!USERS_OWN.test((await git.maybe(["symbolic-ref", "--quiet", "HEAD"])) ?? "")) return false;
    const [head = "", theirs = ""] = (await git.text(["rev-parse", "HEAD^{tree}", `${result}^{tree}`])).split("\n");
    const { tree, conflicts } = await mergeTrees(git, base.delivered, head, theirs);
    return conflicts.length === 0 && tree === head;
  } catch {
    return false;
  }
}

import { existsSync } from "node:fs";
import type { StoredRun } from "../../engine/stored-run.ts";
import type { Git } from "../../git/git.ts";
import { mergeTrees } from "../../git/merge-trees.ts";
import { identityEnv, Repository } from "../../git/repository.ts";

/** A branch or a tag, and not one of pawl's. */
const USERS_OWN = /^refs\/(heads|tags|remotes\/[^/]+)\/(?!pawl\/)/;

interface UsersRefs {
  /** What their branches and tags point to. */
  tips: string[];
  /** The tree of the branch that they are on, if it is their own. */
  headTree?: string;
}

/** The user's refs by checkout. Each run adds a branch, so reading them once for each run would take quadratic time. */
export type KnownRefs = Map<string, Promise<UsersRefs>>;

/** Whether all that a run kept is in a branch or a tag of the user's, or squashed into their current branch. */
export async function isMerged(run: StoredRun, env: NodeJS.ProcessEnv, known: KnownRefs = new Map()): Promise<boolean> {
  const { root, commonDir, base, identity } = run.started.origin;
  const { standing } = run.ledger();
  if (standing.snapshot.commit === base.commit) return true;
  if (!existsSync(root)) return false;
  const git = new Repository(root, commonDir, env).git.with(identityEnv(identity));
  try {
    const refs = known.get(root) ?? usersRefs(git);
    known.set(root, refs);
    const { tips, headTree } = await refs;
    const result = await run.delivery(env).commitFor(standing.snapshot.commit);
    const treeOf = ["rev-parse", "--verify", "--quiet", `${result}^{tree}`];
    // The repository lacks it if the branch lagged behind, or was deleted.
    const found = await git.maybe(treeOf, { env: { GIT_NO_LAZY_FETCH: "1" } });
    if (!found) await run.result(env);
    const theirs = found ?? (await git.text(treeOf));
    const input = [result, ...tips.map((tip) => `^${tip}`), ""].join("\n");
    if ((await git.text(["rev-list", "--max-count=1", "--stdin"], { input })) === "") return true;
    if (!headTree) return false;
    const { tree, conflicts } = await mergeTrees(git, base.delivered, headTree, theirs);
    return conflicts.length === 0 && tree === headTree;
  } catch {
    return false;
  }
}

async function usersRefs(git: Git): Promise<UsersRefs> {
  const refs = await git.text(["for-each-ref", "--format=%(refname) %(objectname)"]);
  const tips = refs.split("\n").flatMap((line) => (USERS_OWN.test(line) ? line.slice(line.indexOf(" ") + 1) : []));
  // Having the result checked out, on its branch or on a detached HEAD, does not count as having merged it.
  const isOnOwn = USERS_OWN.test((await git.maybe(["symbolic-ref", "--quiet", "HEAD"])) ?? "");
  return { tips, headTree: isOnOwn ? await git.maybe(["rev-parse", "--verify", "--quiet", "HEAD^{tree}"]) : undefined };
}

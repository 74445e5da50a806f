/** The commits by which a run's work joins the user's history. They are signed if the user's own are. */

import type { Git } from "../git/git.ts";
import { mergeTrees, withOurs } from "../git/merge-trees.ts";
import { type Identity, identityEnv, type Repository } from "../git/repository.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import { oneLine } from "../sdk/words.ts";

/** A run's work as the user's repository has it. */
export interface Result {
  base: string;
  commit: string;
  message: string;
}

type Commit = (tree: string, parents: string[], message: string) => Promise<string>;

const MOST_COMMITS_AGAIN = 200;

export class SigningFailed extends Error {}

export function describeSigningFailure({ message }: SigningFailed): Problem {
  return {
    problem: `commit.gpgSign is set, and git could not sign (${oneLine(message, 400)})`,
    fix: "Unlock your key in its agent, and try again.",
  };
}

/**
 * A commit with this tree that follows `head`. The run's own commits are used only if their base is in the history, since
 * otherwise they hold uncommitted work, and only if they need no signature.
 */
export async function commitOnto(
  repository: Repository,
  identity: Identity,
  { head, tree }: { head?: string; tree: string },
  result: Result,
): Promise<string> {
  const git = repository.git.with(identityEnv(identity));
  const sign = await repository.signsCommits();
  const commit: Commit = (...parts) =>
    git.commit(...parts, { sign }).catch((error: Error) => {
      throw sign ? new SigningFailed(error.message) : error;
    });
  const isAncestor = async (older: string, newer: string): Promise<boolean> =>
    (await git.maybe(["merge-base", "--is-ancestor", older, newer])) !== undefined;
  if (!head) return commit(tree, [], result.message);
  if (sign || !(await isAncestor(result.base, head)))
    return commitEachAgain({ repository, git, commit }, head, tree, result);
  const fastForward =
    (await isAncestor(head, result.commit)) && tree === (await git.text(["rev-parse", `${result.commit}^{tree}`]));
  return fastForward ? result.commit : commit(tree, [head, result.commit], result.message);
}

/** Makes each of the run's commits again on `head`, without any uncommitted work under them, so as to end at `tree`. */
async function commitEachAgain(
  { repository, git, commit }: { repository: Repository; git: Git; commit: Commit },
  head: string,
  tree: string,
  result: Result,
): Promise<string> {
  const range = [result.commit, `^${result.base}`];
  const log = await git.text([
    "log",
    "-z",
    "--reverse",
    "--first-parent",
    "--no-show-signature",
    "--format=%T%n%B",
    ...range,
  ]);
  const records = log.split("\0").filter(Boolean);
  const headTree = await git.text(["rev-parse", `${head}^{tree}`]);
  let tip = { commit: head, tree: headTree };
  for (const record of records.length <= MOST_COMMITS_AGAIN ? records : []) {
    const [theirs = "", ...message] = record.split("\n");
    const next = await withOurs(repository, await mergeTrees(git, result.base, headTree, theirs), headTree);
    if (next !== tip.tree) tip = { commit: await commit(next, [tip.commit], message.join("\n").trimEnd()), tree: next };
  }
  return tip.tree === tree ? tip.commit : commit(tree, [tip.commit], result.message);
}

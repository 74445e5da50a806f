import type { Problem } from "../sandbox/sandbox.ts";
import { listed } from "../workflow/words.ts";
import type { Git } from "./git.ts";
import { clearFlags, flaggedIn, restoreFlags } from "./index-flags.ts";
import { clashingByCase, untrackedInTheWay } from "./obstacles.ts";
import { type Capture, type Identity, identityEnv, type Repository } from "./repository.ts";

/** A run's work as the user's repository has it. */
export interface Result {
  base: string;
  commit: string;
  message: string;
}

/** With `inTheWay`, git sees no conflict at these paths, and `git merge` would destroy what is there. */
export type Conflict = { outcome: "conflict"; paths: string[]; inTheWay?: boolean };

export type Taking =
  | Conflict
  | { outcome: "nothing" }
  | {
      outcome: "ready";
      /** Whether the merged files differ from the result, which is all that has been judged. */
      moved: boolean;
      /** Files where the run built on uncommitted lines, so that its change stays uncommitted too. */
      uncommitted: string[];
      apply(): Promise<void>;
    };

/**
 * Plans a three-way merge of the start, the result and the files on disk. The same change is made to
 * HEAD, to the index and to the files, each on its own, so that staged and unstaged work stay as they were.
 */
export async function planTaking(
  repository: Repository,
  identity: Identity,
  disk: Capture,
  result: Result,
): Promise<Taking> {
  const git = repository.git.with(identityEnv(identity));
  const resultTree = await git.text(["rev-parse", `${result.commit}^{tree}`]);
  const onto = (tree: string): ReturnType<Git["merge"]> => mergeTrees(git, result.base, tree, resultTree);

  const files = await onto(disk.tree);
  if (files.conflicts.length > 0) return { outcome: "conflict", paths: files.conflicts };
  const changes = await git.changes(disk.tree, files.tree);
  const inTheWay = [
    ...untrackedInTheWay(repository.root, changes),
    ...(await clashingByCase(repository, files.tree, changes)),
  ];
  if (inTheWay.length > 0) return { outcome: "conflict", paths: [...new Set(inTheWay)], inTheWay: true };

  const headTree = await git.text(disk.head ? ["rev-parse", `${disk.head}^{tree}`] : ["mktree"]);
  const indexTree = await repository.withScratchIndex((scratch) => scratch.text(["write-tree"]));
  const [head, index] = [await onto(headTree), await onto(indexTree)];
  const newHeadTree = await withOurs(repository, head, headTree);
  const newIndexTree = await withOurs(repository, index, indexTree);
  if (files.tree === disk.tree && newHeadTree === headTree) return { outcome: "nothing" };
  const newHead =
    newHeadTree === headTree ? disk.head : await commitOnto(repository, git, disk.head, newHeadTree, result);

  const apply = async (): Promise<void> => {
    const flagged = await flaggedIn(git);
    // The real index goes first: if another git holds it, nothing has changed yet.
    await git.bytes(["read-tree", "-i", "-m", indexTree, newIndexTree]);
    try {
      await repository.withScratchIndex(async (scratch) => {
        await clearFlags(scratch, repository.root);
        await scratch.bytes(["read-tree", "--reset", disk.tree]);
        await scratch.attempt(["update-index", "-q", "--refresh"]);
        await scratch.bytes(["read-tree", "-m", "-u", disk.tree, files.tree]);
      });
    } catch (error) {
      await git.bytes(["read-tree", "-i", "-m", newIndexTree, indexTree]);
      throw error;
    } finally {
      await restoreFlags(git, flagged);
    }
    if (newHead && newHead !== disk.head)
      await git.bytes(["update-ref", "-m", "pawl merge", "HEAD", newHead, disk.head ?? ""]);
    await git.attempt(["update-index", "-q", "--refresh"]);
  };
  return { outcome: "ready", moved: files.tree !== resultTree, uncommitted: head.conflicts, apply };
}

/** git 2.38 cannot be told a merge's base, so both sides are first made its children. */
export async function mergeTrees(git: Git, base: string, ours: string, theirs: string): ReturnType<Git["merge"]> {
  return git.merge(await git.commit(ours, [base], "ours"), await git.commit(theirs, [base], "theirs"));
}

/** The merged tree, with each conflicted path as it was in `ours`. */
async function withOurs(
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
    return git.text(["write-tree"]);
  });
}

/** The run's own commits join the history only if their base is in it: otherwise they hold uncommitted work. */
async function commitOnto(
  repository: Repository,
  git: Git,
  head: string | undefined,
  tree: string,
  result: Result,
): Promise<string> {
  const isAncestor = async (older: string, newer: string): Promise<boolean> =>
    (await git.maybe(["merge-base", "--is-ancestor", older, newer])) !== undefined;
  if (!head) return git.commit(tree, [], result.message);
  if (!(await isAncestor(result.base, head))) return commitEachAgain(repository, git, head, tree, result);
  const fastForward =
    (await isAncestor(head, result.commit)) && tree === (await git.text(["rev-parse", `${result.commit}^{tree}`]));
  return fastForward ? result.commit : git.commit(tree, [head, result.commit], result.message);
}

const MOST_COMMITS_AGAIN = 200;

/** Makes each of the run's commits again on `head`, without the uncommitted work under them, so as to end at `tree`. */
async function commitEachAgain(
  repository: Repository,
  git: Git,
  head: string,
  tree: string,
  result: Result,
): Promise<string> {
  const log = await git.text([
    "log",
    "-z",
    "--reverse",
    "--first-parent",
    "--format=%T%n%B",
    result.commit,
    `^${result.base}`,
  ]);
  const records = log.split("\0").filter(Boolean);
  const headTree = await git.text(["rev-parse", `${head}^{tree}`]);
  let tip = { commit: head, tree: headTree };
  for (const record of records.length <= MOST_COMMITS_AGAIN ? records : []) {
    const [theirs = "", ...message] = record.split("\n");
    const next = await withOurs(repository, await mergeTrees(git, result.base, headTree, theirs), headTree);
    if (next !== tip.tree)
      tip = { commit: await git.commit(next, [tip.commit], message.join("\n").trimEnd()), tree: next };
  }
  return tip.tree === tree ? tip.commit : git.commit(tree, [tip.commit], result.message);
}

/** What to tell a person whose files are in a merge's way. */
export function describeInTheWay(paths: string[]): Problem {
  return {
    problem: `the result would replace ${listed(paths, 10)}, which git ignores here or which differs from another file only in case`,
    fix: "Move yours out of the way first. Do not use git merge, which deletes ignored files without asking.",
  };
}

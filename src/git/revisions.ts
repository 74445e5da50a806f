/** The commits that a user means by a name, by a pull request's number, or by saying nothing. */
import { UsageError } from "../sandbox/usage-error.ts";
import { oneLine } from "../sdk/words.ts";
import { NO_PROMPT } from "./git.ts";
import type { Repository } from "./repository.ts";

export const USUAL_BRANCHES = ["main", "master", "trunk", "develop"];

export interface NamedCommit {
  commit: string;
  /** Set for a pull request: the remote that it came from. */
  remote?: string;
}

/** A branch, a commit, a branch that only a remote has, or the number of a pull request or a merge request. */
export async function commitNamed(repository: Repository, name: string): Promise<NamedCommit> {
  const [number, remotes] = [/^[#!]?(\d{1,6})$/.exec(name)?.[1], await remotesOf(repository)];
  // A short number may also begin a commit's id, which is never what is meant.
  const names = number
    ? [`refs/heads/${name}`, `refs/tags/${name}`]
    : [name, ...remotes.map((remote) => `${remote}/${name}`)];
  for (const one of name.startsWith("-") ? [] : names) {
    const commit = await repository.resolve(`${one}^{commit}`);
    if (commit) return { commit };
  }
  if (number) return pullRequest(repository, remotes, number);
  throw new UsageError(`there is no branch or commit named ${name}. If it is on a remote, fetch it first.`);
}

/** Where a commit left the named branch, or the default one. */
export async function baseOf(repository: Repository, { commit, remote }: NamedCommit, name?: string): Promise<string> {
  const known =
    name === undefined ? await defaultBranches(repository, commit) : [(await commitNamed(repository, name)).commit];
  // A pull request may begin at a commit of the remote's that the user has not fetched yet.
  const branch = name === undefined ? "HEAD" : `refs/heads/${name.replace(`${remote}/`, "")}`;
  const latest = remote && name !== "HEAD" ? (await fetched(repository, remote, [branch])).commit : undefined;
  // The remote's branch has all of a pull request that is merged.
  const isMerged =
    latest && (await repository.git.maybe(["merge-base", "--is-ancestor", commit, latest])) !== undefined;
  const tips = latest && !isMerged ? [...known, latest] : known;
  // Of a remote's branch and the user's own copy of it, this takes the one that the commit has more of.
  const base = await repository.git.maybe(["merge-base", commit, ...tips]);
  if (base) return base;
  const isShallow = (await repository.git.maybe(["rev-parse", "--is-shallow-repository"])) === "true";
  const fix = isShallow ? "This clone is shallow. Run: git fetch --unshallow" : "Name another with --base.";
  throw new UsageError(`${commit.slice(0, 12)} has no commit in common with ${name ?? "the default branch"}. ${fix}`);
}

/** In a fork, pull requests are at `upstream`. */
async function remotesOf({ git }: Repository): Promise<string[]> {
  const all = (await git.text(["remote"])).split("\n").filter(Boolean);
  return [...new Set([...["upstream", "origin"].filter((name) => all.includes(name)), ...all])];
}

async function defaultBranches(repository: Repository, commit: string): Promise<string[]> {
  const { git } = repository;
  const [remotes, current] = [await remotesOf(repository), await repository.branch()];
  const heads = await Promise.all(
    remotes.map((remote) => git.maybe(["symbolic-ref", "--quiet", `refs/remotes/${remote}/HEAD`])),
  );
  const stated = heads.flatMap((head, at) => head?.slice(`refs/remotes/${remotes[at]}/`.length) ?? []);
  for (const branch of [...stated, ...USUAL_BRANCHES]) {
    const found = (
      await Promise.all(remotes.map((remote) => repository.resolve(`refs/remotes/${remote}/${branch}`)))
    ).flatMap((tip) => tip ?? []);
    // On the default branch itself, the commits that are not yet pushed are part of the change.
    const isOnIt =
      branch === current && (await git.maybe(["merge-base", "--is-ancestor", commit, "HEAD"])) !== undefined;
    const own = isOnIt && found.length > 0 ? undefined : await repository.resolve(`refs/heads/${branch}`);
    if (own || found.length > 0) return own ? [...found, own] : found;
  }
  throw new UsageError("pawl cannot tell which branch is the default. Name the base, as in: --base origin/main");
}

/** The commit of the first of these refs that the remote has, or else git's complaint. It moves no ref. */
async function fetched(
  { git }: Repository,
  remote: string,
  refs: string[],
): Promise<{ commit?: string; failure?: string }> {
  const listed = await git.attempt(["ls-remote", remote, ...refs], NO_PROMPT);
  const lines = `${listed.stdout}`.split("\n").map((line) => line.split("\t"));
  const [commit, ref] = lines.find(([, name = ""]) => refs.includes(name)) ?? [];
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
  const { code, stderr } = ref ? await git.attempt(["fetch", ...options, remote, ref], NO_PROMPT) : listed;
  return code === 0 ? { commit } : { failure: ` git said: ${oneLine(stderr, 300)}` };
}

async function pullRequest(repository: Repository, remotes: string[], number: string): Promise<NamedCommit> {
  let failure = "";
  for (const remote of remotes) {
    const found = await fetched(repository, remote, [`refs/pull/${number}/head`, `refs/merge-requests/${number}/head`]);
    if (found.commit) return { commit: found.commit, remote };
    failure ||= found.failure ?? "";
  }
  throw new UsageError(
    `${remotes.length > 0 ? `${remotes.join(" and ")} gave` : "without a remote there is"} no pull request ${number}.${failure}`,
  );
}

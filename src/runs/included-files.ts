/** Copies the user's included files into a run: at its start, and again at a resume if they have changed. */
import { copyFileSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { StoredRun } from "../engine/stored-run.ts";
import { clearInside, lookAt } from "../git/files.ts";
import { decode } from "../git/git.ts";
import type { Origin } from "../git/origin.ts";
import { Repository } from "../git/repository.ts";
import type { Recorder } from "../journal/recorder.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { everyCheck } from "../sdk/protocol.ts";
import { userPath } from "../workspace/confinement.ts";
import { EARLIER_INCLUDED } from "../workspace/included.ts";

type Included = Required<Pick<Origin, "included" | "secretFiles">>;

const LARGEST_INCLUDED = 1024 ** 3;

export const NONE_INCLUDED: Included = { included: [], secretFiles: [] };

/**
 * The untracked secrets, the tracked files that are `withheld` for theirs, and the files of `.worktreeinclude`, less
 * those in the folders of hidden checks.
 */
export async function findIncluded(
  repository: Repository,
  hidden: string[],
  { trusted, withheld = [] }: { trusted?: string; withheld?: string[] } = {},
): Promise<Included> {
  const { root } = repository;
  const secrets = [...(await repository.untrackedSecrets()).map(decode), ...withheld];
  const included = [...new Set([...secrets, ...(await repository.included(trusted))])].filter(
    (path) => !hidden.some((folder) => join(root, path).startsWith(`${folder}/`)) && sizeOf(root, path) !== undefined,
  );
  if (included.reduce((sum, path) => sum + (sizeOf(root, path) ?? 0), 0) > LARGEST_INCLUDED) {
    throw new UsageError(
      ".worktreeinclude names more than 1 GB. List large folders under sandbox.read, which does not copy them.",
    );
  }
  return { included, secretFiles: secrets.filter((path) => included.includes(path)) };
}

export function copyIncluded(root: string, paths: string[], runDir: string): void {
  for (const path of paths) copyFileSync(join(root, path), clearInside(runDir, `included/${path}`));
}

/** The run's included files as they would be now, and which of them the user has changed, added or deleted. */
export async function compareIncluded(
  run: StoredRun,
  best: string,
  env: NodeJS.ProcessEnv,
): Promise<Included & { changed: string[] }> {
  const { origin, declared, rebuilds } = run.started;
  const hidden = everyCheck(declared).flatMap((check) => (check.hidden ? [userPath(origin, check.hidden, env)] : []));
  const repository = new Repository(origin.root, origin.commonDir, env);
  // A rebuild takes no new file, since the first result may show in the project.
  const found = rebuilds ? NONE_INCLUDED : await findIncluded(repository, hidden);
  const unknown = found.included.filter((path) => !origin.included.includes(path));
  // A copy laid over a committed file would become a part of the work.
  const committed = new Set<string>();
  for (const commit of unknown.length > 0 ? [origin.base.commit, best] : []) {
    const names = await run.store(env).git.maybe(["ls-tree", "-rz", "--name-only", commit]);
    for (const name of names?.split("\0") ?? []) committed.add(name);
  }
  const added = unknown.filter((path) => !committed.has(path));
  // A deleted file stays listed, so that a tree which still holds it cannot commit it.
  const included = [...origin.included, ...added];
  return {
    included,
    secretFiles: [...(origin.secretFiles ?? []), ...found.secretFiles.filter((path) => added.includes(path))],
    changed: included.filter((path) => differs(origin.root, join(run.places.run, "included"), path)),
  };
}

/** The event comes first, so after a crash the next resume finds the files that still differ. */
export function replaceIncluded(run: StoredRun, recorder: Recorder, now: Included & { changed: string[] }): void {
  const [{ origin }, dir] = [run.started, run.places.run];
  const includedVersion = (origin.includedVersion ?? 0) + 1;
  recorder.append([{ type: "included", ...now, includedVersion }]);
  Object.assign(origin, run.journal.started.origin);
  for (const path of now.changed) {
    if (sizeOf(dir, `included/${path}`) !== undefined)
      renameSync(join(dir, "included", path), clearInside(dir, `${EARLIER_INCLUDED}/${includedVersion}/${path}`));
    if (sizeOf(origin.root, path) !== undefined) copyIncluded(origin.root, [path], dir);
  }
}

function differs(one: string, other: string, path: string): boolean {
  const size = sizeOf(one, path);
  if (size !== sizeOf(other, path)) return true;
  return size !== undefined && !readFileSync(join(one, path)).equals(readFileSync(join(other, path)));
}

/** It follows a link, and gives nothing for what is not a file. */
function sizeOf(root: string, path: string): number | undefined {
  const stats = lookAt(join(root, path)) && statSync(join(root, path), { throwIfNoEntry: false });
  return stats?.isFile() ? stats.size : undefined;
}

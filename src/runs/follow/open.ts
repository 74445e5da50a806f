/** Finds the pull request that a run belongs to, and sees to it that one process at a time follows it. */
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Home } from "../../engine/home.ts";
import { projectGone } from "../../engine/moved-project.ts";
import { StoredRun } from "../../engine/stored-run.ts";
import { ForgeError } from "../../forge/forge.ts";
import { forgeOf } from "../../forge/forges.ts";
import { lookAt, writeWhole } from "../../git/files.ts";
import { isLocked, tryLock } from "../../git/lock.ts";
import { Repository } from "../../git/repository.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import type { Limits } from "../../sdk/limits.ts";
import { Follower, type FollowOptions } from "./follower.ts";
import type { Ending } from "./looking.ts";
import { readState, writeState } from "./state.ts";

const [LOCK, PROCESS_ID] = ["follow.lock", "follow.pid"];

/** The run that opened the pull request: this one, or the latest that it goes on from. The caller closes it. */
export function firstRunOf({ name, started }: StoredRun, env: NodeJS.ProcessEnv): StoredRun {
  const home = new Home(env);
  const line = [name, ...(started.line ?? []).map(({ run }) => run).reverse()];
  for (const candidate of line.filter((one) => home.has(one))) {
    const run = new StoredRun(home, candidate);
    const [isForPullRequest, stop] = [run.ledger().settings.deliver === "pr", run.lastStop()];
    if (isForPullRequest && stop?.result?.delivery) return run;
    run.close();
    if (isForPullRequest && stop?.stop !== "satisfied")
      throw new UsageError(
        `${candidate} has not opened its pull request yet. Go on with: pawl resume ${candidate} --follow`,
      );
  }
  throw new UsageError(`${name} opened no pull request. A run opens one with --follow, --issue or \`deliver: pr\`.`);
}

/** The id of the process that follows this run's pull request, if one does. */
export function followerOf({ places }: StoredRun): number | undefined {
  const path = join(places.run, PROCESS_ID);
  return isLocked(join(places.run, LOCK)) && lookAt(path) ? Number(readFileSync(path, "utf8")) : undefined;
}

export function alreadyFollowed({ name }: StoredRun): UsageError {
  return new UsageError(`${name} is being followed already. End that with: pawl follow ${name} --stop`);
}

/** `limits` are new totals, which are remembered. */
export async function followPullRequest(
  first: StoredRun,
  env: NodeJS.ProcessEnv,
  limits: Limits,
  options: FollowOptions,
): Promise<Ending> {
  const gone = projectGone(first.started);
  if (gone) throw UsageError.of(gone);
  const [folder, { origin, branch = "" }] = [first.places.run, first.started];
  const release = tryLock(join(folder, LOCK), 500);
  if (!release) throw alreadyFollowed(first);
  try {
    writeWhole(join(folder, PROCESS_ID), `${process.pid}`);
    const repository = new Repository(origin.root, origin.commonDir, env);
    const [forge, saved] = [await forgeOf(repository), readState(folder)];
    const number = saved?.number ?? (await forge.numberOf(branch));
    if (number === undefined)
      return { outcome: "blocked", detail: `${await forge.address()} has no pull request from ${branch}` };
    const known = saved ?? { number, latest: first.name, limits: {}, used: {}, handled: [], replies: [] };
    const state = { ...known, limits: { ...known.limits, ...limits } };
    writeState(folder, state);
    return await new Follower(first, repository, forge, state, options).follow();
  } catch (error) {
    if (error instanceof ForgeError) return { outcome: "blocked", detail: error.message };
    throw error;
  } finally {
    rmSync(join(folder, PROCESS_ID), { force: true });
    release();
  }
}

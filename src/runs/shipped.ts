/** The part of a run that a merge without some units has brought to the user. */
import { SHIPPED } from "../delivery/merge.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import type { Git } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { unitsOf } from "./landed.ts";

/** The latest such part, in the run's store. */
export async function shippedPart(
  store: Git,
  start: string,
  run: string,
): Promise<{ commit: string; units: string[] } | undefined> {
  const commit = await store.maybe(["rev-parse", "--verify", "--quiet", SHIPPED]);
  return commit ? { commit, units: await unitsIn(store, `${start}..${commit}`, run) } : undefined;
}

/** The landed units that the user's current branch lacks, if it has some of the others. */
export async function leftOutOf(run: StoredRun, { git }: Repository): Promise<string[] | undefined> {
  const merged = await unitsIn(git, `${run.started.origin.base.delivered}..HEAD`, run.name);
  if (merged.length === 0) return undefined;
  const lacking = unitsOf(run).landed.filter(
    ({ id, change }) => change.from.tree !== change.to.tree && !merged.includes(id),
  );
  return lacking.length > 0 ? lacking.map(({ id }) => id) : undefined;
}

async function unitsIn(git: Git, commits: string, run: string): Promise<string[]> {
  const format = "--format=%(trailers:key=Pawl-Unit,valueonly)";
  const named = await git.maybe([
    "log",
    "--no-show-signature",
    "--basic-regexp",
    `--grep=^Pawl-Run: ${run}$`,
    format,
    commits,
    "--",
  ]);
  return named?.split("\n").filter(Boolean) ?? [];
}

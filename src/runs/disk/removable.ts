/** Which parts of a stored run can be removed. */
import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { StoredRun } from "../../engine/stored-run.ts";
import { readState } from "../../git/tree.ts";
import type { Work } from "../../sdk/nouns.ts";
import { SHARED_SETUPS } from "../../workspace/shared-setups.ts";
import { isMerged, type KnownRefs } from "./merged.ts";

export interface RemovableParts {
  /** The time of its last event. */
  idleSince: number;
  /** Checkouts that a resume or a merge would make again. */
  trees: string[];
  /** Why the run itself has to stay, if it does. */
  needed?: string;
}

export async function removablePartsOf(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  refs?: KnownRefs,
): Promise<RemovableParts> {
  const [stop, ledger] = [run.lastStop(), run.ledger()];
  const pools = listing(join(run.places.run, "trees"));
  const unfinished = (tree: string): boolean => {
    const { holder } = readState(tree);
    return holder !== undefined && run.journal.find("result", holder) === undefined;
  };
  const held = stop?.stop === "satisfied" ? [] : pools.filter((pool) => listing(pool).some(unfinished));
  // An unfinished session's packages may lie in a shared set-up.
  const trees = pools.filter((pool) => !held.includes(pool) && !(held.length > 0 && basename(pool) === SHARED_SETUPS));
  const needed = [
    // A scratch run is never driven, so one that is still here was left by a crash.
    !stop && run.started.branch !== undefined && "it was interrupted, and can be resumed",
    ledger.requests.open.length > 0 && "it is waiting for a reply",
    trees.length < pools.length && "it holds the files of an unfinished session",
    !(await isMerged(run, env, refs)) && "its result is not merged",
    stop?.stop !== "satisfied" && hasUnjudgedWork(run) && "it holds work that a resume would go on with",
  ].find((reason) => typeof reason === "string");
  return { idleSince: ledger.clock.at, trees, needed };
}

/** Work that is no part of the result, and was not turned down: a unit under way, or a session that no lap has judged. */
function hasUnjudgedWork({ journal }: StoredRun): boolean {
  const states = new Map([...journal.select({ types: ["unit"] })].map(({ unit, state }) => [unit, state]));
  if ([...states.values()].some((state) => state === "running" || state === "waiting")) return true;
  const [settled] = journal.select({ types: ["start", "lap", "kept", "curated", "reflection"], newestFirst: true });
  return [...journal.select({ types: ["session"], after: settled?.seq })].some(
    ({ key }) => (journal.find("result", key)?.output as Work | undefined)?.changed.length !== 0,
  );
}

export function listing(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

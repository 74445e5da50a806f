/** What of a run may go. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { StoredRun } from "../engine/stored-run.ts";
import { stateOf } from "../view/follow.ts";
import { readState } from "../workspace/tree.ts";
import { isMerged } from "./merged.ts";

export interface Holdings {
  /** The time of its last event. */
  idleSince: number;
  /** Checkouts that a resume or a merge would make again. */
  trees: string[];
  /** Why the run itself has to stay, if it does. */
  needed?: string;
}

export async function holdingsOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<Holdings> {
  const { stop, ledger } = stateOf(run);
  const pools = listing(join(run.places.run, "trees"));
  const unfinished = (tree: string): boolean => {
    const { holder } = readState(tree);
    return holder !== undefined && run.journal.find("result", holder) === undefined;
  };
  const trees = stop?.stop === "satisfied" ? pools : pools.filter((pool) => !listing(pool).some(unfinished));
  const needed = [
    !stop && "it was interrupted, and can be resumed",
    ledger.requests.open.length > 0 && "it is waiting for a reply",
    trees.length < pools.length && "it holds the files of an unfinished session",
    !(await isMerged(run, env)) && "its result is not merged",
  ].find((reason) => typeof reason === "string");
  return { idleSince: ledger.clock.at, trees, needed };
}

export function listing(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

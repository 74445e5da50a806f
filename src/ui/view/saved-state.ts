/** A copy of a run's fold beside its journal, so that a long run opens as fast as a short one. It is only a cache. */
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StoredRun } from "../../engine/stored-run.ts";
import { FOLD_VERSION, RunState } from "./state.ts";

/** Folding this many events takes a few milliseconds. */
export const SAVE_EVERY = 1000;

/** Loaded on demand: it takes longer to load than a short run does to fold. */
const v8 = (): typeof import("node:v8") => process.getBuiltinModule("node:v8");
const pathOf = (run: StoredRun): string => join(run.places.run, `state-${FOLD_VERSION}.cache`);

/** The state as it was last saved, or else at the start. */
export function savedState(run: StoredRun): RunState {
  const state = new RunState(run.started);
  try {
    const bytes = readFileSync(pathOf(run));
    const saved = v8().deserialize(bytes) as RunState;
    // A journal that was put back from a backup is shorter than the copy.
    if (saved.seq > run.journal.length) return state;
    return Object.assign(state, saved, { laps: Object.assign(state.laps, saved.laps) });
  } catch {
    return state;
  }
}

export function saveState(run: StoredRun, { started: _, ...state }: RunState): void {
  const draft = `${pathOf(run)}.${process.pid}`;
  try {
    writeFileSync(draft, v8().serialize(state));
    renameSync(draft, pathOf(run));
  } catch {
    rmSync(draft, { force: true });
  }
}

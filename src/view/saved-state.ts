/** A copy of a run's fold beside its journal, so that a long run opens as fast as a short one. Losing it loses nothing. */
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { StoredRun } from "../engine/stored-run.ts";
import { FOLD_VERSION, RunState } from "./state.ts";

/** Folding this many events takes a few milliseconds. */
export const SAVE_EVERY = 1000;

const pathOf = (run: StoredRun): string => join(run.places.run, `state-${FOLD_VERSION}.cache`);

/** The state as it was last saved, or else at the start. */
export function savedState(run: StoredRun): RunState {
  const state = new RunState(run.started);
  try {
    const saved = deserialize(readFileSync(pathOf(run))) as RunState;
    // A journal that was put back from a backup is shorter than the copy.
    return saved.seq <= run.journal.length ? Object.assign(state, saved) : state;
  } catch {
    return state;
  }
}

export function saveState(run: StoredRun, { started: _, ...state }: RunState): void {
  const draft = `${pathOf(run)}.${process.pid}`;
  try {
    writeFileSync(draft, serialize(state));
    renameSync(draft, pathOf(run));
  } catch {
    rmSync(draft, { force: true });
  }
}

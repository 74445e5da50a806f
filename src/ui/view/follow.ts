import { setTimeout } from "node:timers/promises";
import type { StoredRun } from "../../engine/stored-run.ts";
import type { Entry } from "../../journal/events.ts";
import { withReplies } from "./requests.ts";
import { SAVE_EVERY, savedState, saveState } from "./saved-state.ts";
import type { RunState } from "./state.ts";

const POLL = 200;

/** How a run stands now. */
export function stateOf(run: StoredRun): RunState {
  const state = savedState(run);
  const saved = state.seq;
  for (const entry of run.journal.read(saved)) state.apply(entry);
  if (state.seq - saved >= SAVE_EVERY) saveState(run, state);
  return state;
}

/** `live` is asked first: a run that stops in between then shows its stop, and not a crash. */
export function look(run: StoredRun): { state: RunState; live: boolean } {
  const driven = run.live;
  const state = withReplies(run, stateOf(run));
  return { state, live: driven && !state.stop };
}

/** What a run has gained since the event numbered `after`, again and again until the reader leaves. */
export async function* follow(
  run: StoredRun,
  after: number,
  signal?: AbortSignal,
): AsyncGenerator<{ entries: Iterable<Entry>; driven: boolean }> {
  for (let seen = after; !signal?.aborted; await setTimeout(POLL)) {
    await run.sync();
    const driven = run.live;
    const last = run.journal.length;
    yield { entries: run.journal.read(seen, last), driven };
    seen = last;
  }
}

import type { Event } from "../../journal/events.ts";
import { Refusal } from "../../sdk/refusal.ts";
import { isForWantOfRoom, Park } from "../../workspace/park.ts";
import type { Wait } from "../../workspace/step.ts";
import type { Call } from "./workflow-instance.ts";

export type EffectState =
  | { is: "running" }
  | { is: "waiting"; reason: Wait; until: number; ready: () => boolean; wake: () => void }
  | { is: "parked"; park: Park }
  /** `events` end with the result, and are not yet in the journal. */
  | { is: "finished"; events: Event[] };

/** One execution of one effect, wherever it runs. */
export interface PendingEffect {
  readonly call: Call;
  readonly state: EffectState;
  /** Settles once nothing of the effect is left running. */
  abort(): Promise<void>;
}

/** Runs `work`, and returns the state that its effect ends in. `events` are journalled with the result. */
export async function finishEffect(
  { key, name, digest, input }: Call,
  work: (events: Event[]) => Promise<unknown>,
): Promise<EffectState> {
  const result = { type: "result", key, name, digest, input } as const;
  const events: Event[] = [];
  try {
    const output = await work(events);
    return { is: "finished", events: [...events, { ...result, output }] };
  } catch (error) {
    if (error instanceof Refusal) return { is: "finished", events: [{ ...result, error: error.message }] };
    return { is: "parked", park: error instanceof Park ? error : parkForError(error) };
  }
}

/** pawl's own failure parks the run like any other stop, so that it can be resumed. */
export function parkForError(error: unknown): Park {
  const message = error instanceof Error ? error.message : String(error);
  return new Park(
    "error",
    isForWantOfRoom(message) ? `the disk is full (${message}). Free some space, and resume` : message,
  );
}

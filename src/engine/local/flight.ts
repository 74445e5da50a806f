import type { Event } from "../../effects/events.ts";
import type { Site } from "../../effects/site.ts";
import { Park, Refusal, type Step, type Wait } from "../../effects/step.ts";
import type { Call } from "./pump.ts";
import type { Recorder } from "./recorder.ts";

export interface Surroundings {
  site: Site;
  recorder: Recorder;
  paused(): boolean;
  /** Called whenever a flight's state changes. */
  changed(): void;
}

export type FlightState =
  | { is: "running" }
  | { is: "waiting"; reason: Wait; until: number; ready: () => boolean; wake: () => void }
  | { is: "parked"; park: Park }
  /** `events` end with the result, and are not yet in the journal. */
  | { is: "finished"; events: Event[] };

/** One execution of one effect. */
export class Flight {
  readonly call: Call;
  state: FlightState = { is: "running" };
  /** Settles once nothing of the effect is left running. */
  readonly over: Promise<void>;
  readonly #abort = new AbortController();
  readonly #around: Surroundings;

  constructor(call: Call, effect: (step: Step, input: never) => Promise<unknown>, around: Surroundings) {
    this.call = call;
    this.#around = around;
    this.over = this.#fly(effect);
  }

  abort(): Promise<void> {
    this.#abort.abort();
    if (this.state.is === "waiting") this.state.wake();
    return this.over;
  }

  async #fly(effect: (step: Step, input: never) => Promise<unknown>): Promise<void> {
    const { key, name, digest, input } = this.call;
    const events: Event[] = [];
    try {
      const output = await effect(this.#step(events), input as never);
      this.#become({ is: "finished", events: [...events, { type: "result", key, name, digest, input, output }] });
    } catch (error) {
      if (error instanceof Refusal) {
        this.#become({ is: "finished", events: [{ type: "result", key, name, digest, input, error: error.message }] });
      } else this.#become({ is: "parked", park: error instanceof Park ? error : failure(error) });
    }
  }

  #step(events: Event[]): Step {
    const { site, recorder, paused } = this.#around;
    const emit = (event: Event): void => void recorder.append([event]);
    return {
      key: this.call.key,
      site,
      signal: this.#abort.signal,
      ledger: () => recorder.ledger,
      emit,
      remark(event) {
        try {
          emit(event);
        } catch {
          // The next event that matters will fail the same way, and stop the run.
        }
      },
      emitWithResult: (event) => void events.push(event),
      find: (type, key) => recorder.journal.find(type, key),
      read: (after) => recorder.journal.read(after),
      wait: async (reason, until, ready = () => false) => {
        this.#abort.signal.throwIfAborted();
        await new Promise<void>((resolve) => {
          const wake = (): void => {
            this.state = { is: "running" };
            resolve();
          };
          this.#become({ is: "waiting", reason, until, ready, wake });
        });
        this.#abort.signal.throwIfAborted();
      },
      paused,
    };
  }

  #become(state: FlightState): void {
    this.state = state;
    this.#around.changed();
  }
}

const DISK_FULL = /ENOSPC|EDQUOT|No space left|disk is full|[Dd]isk quota|Out of diskspace/;

/** pawl's own failure parks the run like any other stop, so that it can be resumed. */
export function failure(error: unknown): Park {
  const message = error instanceof Error ? error.message : String(error);
  return new Park(
    "error",
    DISK_FULL.test(message) ? `the disk is full (${message}). Free some space, and resume` : message,
  );
}

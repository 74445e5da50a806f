import type { Event } from "../../effects/events.ts";
import type { Site } from "../../effects/site.ts";
import type { Step } from "../../effects/step.ts";
import { type Flight, type FlightState, landing } from "../conduct/flight.ts";
import type { Call } from "../conduct/pump.ts";
import type { Recorder } from "./recorder.ts";

export interface Surroundings {
  site: Site;
  recorder: Recorder;
  paused(): boolean;
  /** Called whenever a flight's state changes. */
  changed(): void;
}

/** An effect that runs in this process. */
export class LocalFlight implements Flight {
  readonly call: Call;
  state: FlightState = { is: "running" };
  readonly #over: Promise<void>;
  readonly #abort = new AbortController();
  readonly #around: Surroundings;

  constructor(call: Call, effect: (step: Step, input: never) => Promise<unknown>, around: Surroundings) {
    this.call = call;
    this.#around = around;
    this.#over = landing(call, (events) => effect(this.#step(events), call.input as never)).then((state) =>
      this.#become(state),
    );
  }

  abort(): Promise<void> {
    this.#abort.abort();
    if (this.state.is === "waiting") this.state.wake();
    return this.#over;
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

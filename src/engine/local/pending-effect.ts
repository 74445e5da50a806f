import type { Event } from "../../journal/events.ts";
import type { RunContext } from "../../workspace/run-context.ts";
import type { Step } from "../../workspace/step.ts";
import type { Writer } from "../driver/driver.ts";
import { type EffectState, finishEffect, type PendingEffect } from "../driver/pending-effect.ts";
import type { Call } from "../driver/workflow-instance.ts";

export interface EffectHost {
  runContext: RunContext;
  writer: Writer;
  journal: Pick<Step, "find" | "read">;
  paused(): boolean;
  /** Called whenever the effect's state changes. */
  changed(): void;
}

/** An effect that runs in this process. */
export class LocalEffect implements PendingEffect {
  readonly call: Call;
  state: EffectState = { is: "running" };
  readonly #over: Promise<void>;
  readonly #abort = new AbortController();
  readonly #host: EffectHost;

  constructor(call: Call, effect: (step: Step, input: never) => Promise<unknown>, host: EffectHost) {
    this.call = call;
    this.#host = host;
    this.#over = finishEffect(call, (events) => effect(this.#step(events), call.input as never)).then((state) =>
      this.#become(state),
    );
  }

  abort(): Promise<void> {
    this.#abort.abort();
    if (this.state.is === "waiting") this.state.wake();
    return this.#over;
  }

  #step(events: Event[]): Step {
    const { runContext, writer, journal, paused } = this.#host;
    const emit = (event: Event): void => void writer.append([event]);
    return {
      key: this.call.key,
      runContext,
      signal: this.#abort.signal,
      ledger: () => writer.ledger,
      emit,
      remark(event) {
        try {
          emit(event);
        } catch {
          // The next event that matters will fail the same way, and stop the run.
        }
      },
      emitWithResult: (event) => void events.push(event),
      find: (type, key) => journal.find(type, key),
      read: (after) => journal.read(after),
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

  #become(state: EffectState): void {
    this.state = state;
    this.#host.changed();
  }
}

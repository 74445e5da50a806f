import { setImmediate as settle } from "node:timers/promises";
import type { Stop } from "../../effects/events.ts";
import type { EffectTable } from "../../effects/index.ts";
import type { Site } from "../../effects/site.ts";
import { Park } from "../../effects/step.ts";
import { digest } from "../../workspace/digest.ts";
import { Conductor } from "../conduct/conductor.ts";
import { type Flight, failure } from "../conduct/flight.ts";
import { type Call, Pump } from "../conduct/pump.ts";
import { replayable } from "../conduct/replay.ts";
import type { Halt } from "../conduct/stops.ts";
import type { Realm } from "../realm.ts";
import type { Caretaker } from "./caretaker.ts";
import { LocalFlight } from "./flight.ts";
import { drainInbox } from "./inbox.ts";
import type { Recorder } from "./recorder.ts";
import { claimRejections } from "./rejections.ts";

export interface DriverOptions {
  recorder: Recorder;
  realm: Realm;
  site: Site;
  effects: EffectTable;
  caretaker?: Caretaker;
  /** Whether to stay alive while only a person can move the run. */
  wait: boolean;
  /** Stops the run now. A `Park` as its reason is the reason for the stop. */
  signal?: AbortSignal;
  /** Gets the workflow's `console.log`. */
  log?: (text: string) => void;
  /** How many effects an epoch holds. */
  epochLength?: number;
}

const POLL = 100;

/** Drives one run in this process until it stops. */
export class Driver extends Conductor {
  protected readonly heartbeat = 15_000;
  readonly #options: DriverOptions;
  #pump?: Pump;
  #polled = 0;
  #wake = (): void => {};

  constructor(options: DriverOptions) {
    super(options.recorder.journal.started, options.recorder, options.wait);
    this.#options = options;
  }

  async drive(): Promise<Stop> {
    const release = claimRejections((error, promise) => {
      if (!this.#pump?.owns(promise)) return false;
      this.#pump.ended = { error: error ?? new Error("a promise was rejected with no reason, and nothing awaited it") };
      this.#wake();
      return true;
    });
    const halt = await this.#run().catch((error: unknown) => ({ park: failure(error) }));
    await this.ground();
    const last = (await this.#options.caretaker?.beforeStop(halt)) ?? halt;
    release();
    return this.stop(last);
  }

  async #run(): Promise<Halt> {
    const { recorder, realm, epochLength, log } = this.#options;
    // A stop that was meant for an earlier driver does not stop this one.
    drainInbox(recorder);
    for (;;) {
      this.#pump = new Pump(recorder.journal.started, { realm, settle, digest, epochLength, log });
      const halt = await this.conduct(this.#pump, () => replayable(recorder.journal));
      if (halt) return halt;
    }
  }

  protected fly(call: Call, instead?: () => Promise<null>): Flight {
    const { site, recorder, effects } = this.#options;
    const around = { site, recorder, paused: () => this.asked.has("pause"), changed: () => this.#wake() };
    return new LocalFlight(call, instead ?? effects[call.name as keyof EffectTable], around);
  }

  protected listen(urgent: boolean): void {
    const { signal } = this.#options;
    if (signal?.reason instanceof Park) this.ordered = signal.reason;
    if (signal?.aborted) this.asked.add("stop");
    if (!urgent && Date.now() - this.#polled < POLL) return;
    this.#polled = Date.now();
    this.ordered ??= this.#options.caretaker?.look();
    for (const asked of drainInbox(this.#options.recorder)) this.asked.add(asked);
  }

  protected nap(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.min(milliseconds, POLL));
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  protected async explain(error: unknown): Promise<{ message: string; at?: string }> {
    return this.#options.realm.explain(error);
  }

  protected override abandoned(key: string): void {
    this.#options.site.abandoned.add(key);
  }
}

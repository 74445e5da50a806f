import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as settle } from "node:timers/promises";
import type { Stop } from "../../effects/events.ts";
import type { EffectTable } from "../../effects/index.ts";
import type { Site } from "../../effects/site.ts";
import { blocked, Park } from "../../effects/step.ts";
import { digest } from "../../workspace/digest.ts";
import { Conductor } from "../conduct/conductor.ts";
import { type Flight, failure } from "../conduct/flight.ts";
import { type Call, Pump } from "../conduct/pump.ts";
import { replayable } from "../conduct/replay.ts";
import type { Halt } from "../conduct/stops.ts";
import { projectGone } from "../moved-project.ts";
import type { Realm } from "../realm.ts";
import { BranchFollower } from "./branch-follower.ts";
import { LocalFlight } from "./flight.ts";
import { drainInbox } from "./inbox.ts";
import type { Recorder } from "./recorder.ts";
import { claimRejections } from "./rejections.ts";

export interface DriverOptions {
  recorder: Recorder;
  realm: Realm;
  site: Site;
  effects: EffectTable;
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
/** Room that is held until the run stops, so that the stop can be recorded on a full disk. */
const RESERVE = 256 * 1024;

/** Drives one run in this process until it stops. */
export class Driver extends Conductor {
  protected readonly heartbeat = 15_000;
  readonly #options: DriverOptions;
  readonly #branch: BranchFollower;
  #pump?: Pump;
  #polled = 0;
  #wake = (): void => {};

  constructor(options: DriverOptions) {
    super(options.recorder.journal.started, options.recorder, options.wait);
    this.#options = options;
    this.#branch = new BranchFollower(options.site, options.recorder);
  }

  async drive(): Promise<Stop> {
    const release = claimRejections((error, promise) => {
      if (!this.#pump?.owns(promise)) return false;
      this.#pump.ended = { error: error ?? new Error("a promise was rejected with no reason, and nothing awaited it") };
      this.#wake();
      return true;
    });
    const reserve = join(this.#options.site.places.run, "reserve");
    const halt = await this.#run(reserve).catch((error: unknown) => ({ park: failure(error) }));
    await this.ground();
    // A satisfied run has delivered its result, perhaps as signed commits.
    const isSatisfied = halt.park.reason === "satisfied";
    const moved = isSatisfied ? undefined : this.#noticeMove();
    if (!isSatisfied && !moved) await this.#branch.catchUp();
    release();
    rmSync(reserve, { force: true });
    return this.stop(moved && halt.park.reason === "error" ? { park: moved } : halt);
  }

  /** Every step that touches the project would now fail in its own way. */
  #noticeMove(): Park | undefined {
    const gone = projectGone(this.#options.site.started);
    if (gone) this.ordered = blocked(gone);
    return gone && this.ordered;
  }

  async #run(reserve: string): Promise<Halt> {
    writeFileSync(reserve, randomBytes(RESERVE));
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
    this.#noticeMove();
    this.#branch.follow();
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

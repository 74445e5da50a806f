import { setImmediate as settle } from "node:timers/promises";
import type { EffectTable } from "../../effects/index.ts";
import { digest } from "../../git/digest.ts";
import type { Stop } from "../../journal/events.ts";
import type { Recorder } from "../../journal/recorder.ts";
import { Park } from "../../workspace/park.ts";
import type { RunContext } from "../../workspace/run-context.ts";
import { Driver } from "../driver/driver.ts";
import { type PendingEffect, parkForError } from "../driver/pending-effect.ts";
import { replayable } from "../driver/replay.ts";
import type { StopCause } from "../driver/stops.ts";
import { type Call, WorkflowInstance } from "../driver/workflow-instance.ts";
import type { WorkflowContext } from "../workflow-context.ts";
import type { Housekeeping } from "./housekeeping.ts";
import { drainInbox } from "./inbox.ts";
import { LocalEffect } from "./pending-effect.ts";
import { claimRejections } from "./rejections.ts";

export interface LocalDriverOptions {
  recorder: Recorder;
  workflowContext: WorkflowContext;
  runContext: RunContext;
  effects: EffectTable;
  housekeeping?: Housekeeping;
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
export class LocalDriver extends Driver {
  protected readonly heartbeat = 15_000;
  readonly #options: LocalDriverOptions;
  #instance?: WorkflowInstance;
  #polled = 0;
  #wake = (): void => {};

  constructor(options: LocalDriverOptions) {
    super(options.recorder.journal.started, options.recorder);
    this.#options = options;
  }

  async drive(): Promise<Stop> {
    const release = claimRejections((error, promise) => {
      if (!this.#instance?.owns(promise)) return false;
      this.#instance.ended = {
        error: error ?? new Error("a promise was rejected with no reason, and nothing awaited it"),
      };
      this.#wake();
      return true;
    });
    const cause = await this.#run().catch((error: unknown) => ({ park: parkForError(error) }));
    await this.abortEffects();
    const last = (await this.#options.housekeeping?.beforeStop(cause)) ?? cause;
    release();
    return this.stop(last);
  }

  async #run(): Promise<StopCause> {
    const { recorder, workflowContext, epochLength, log } = this.#options;
    await this.#options.housekeeping?.beforeStart();
    // A stop that was meant for an earlier driver does not stop this one.
    drainInbox(recorder);
    for (;;) {
      this.#instance = new WorkflowInstance(recorder.journal.started, {
        workflowContext,
        settle,
        digest,
        epochLength,
        log,
      });
      const cause = await this.runWorkflow(this.#instance, () => replayable(recorder.journal));
      if (cause) return cause;
    }
  }

  protected startEffect(call: Call, instead?: () => Promise<null>): PendingEffect {
    const { runContext, recorder, effects } = this.#options;
    const host = {
      runContext,
      writer: recorder,
      journal: recorder.journal,
      paused: () => this.asked.has("pause"),
      changed: () => this.#wake(),
    };
    return new LocalEffect(call, instead ?? effects[call.name as keyof EffectTable], host);
  }

  protected waitsForPeople(): boolean {
    return this.#options.wait;
  }

  protected listen(urgent: boolean): void {
    const { signal } = this.#options;
    if (signal?.reason instanceof Park) this.ordered = signal.reason;
    if (signal?.aborted) this.asked.add("stop");
    if (!urgent && Date.now() - this.#polled < POLL) return;
    this.#polled = Date.now();
    this.ordered ??= this.#options.housekeeping?.look();
    this.hear(drainInbox(this.#options.recorder));
  }

  protected idle(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.min(milliseconds, POLL));
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  protected async explain(error: unknown): Promise<{ message: string; at?: string }> {
    return this.#options.workflowContext.explain(error);
  }

  protected override abandoned(key: string): void {
    this.#options.runContext.abandoned.add(key);
  }
}

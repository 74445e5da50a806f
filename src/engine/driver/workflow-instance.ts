import { cancels, type Entry, type Started } from "../../journal/events.ts";
import { limitsOf } from "../../journal/ledger.ts";
import type { Beginning, Delivery, EffectName, Port, Program } from "../../sdk/protocol.ts";
import type { WorkflowContext } from "../workflow-context.ts";
import type { ReplayEntry } from "./replay.ts";

/** An effect that the workflow is waiting for. */
export interface Call {
  key: string;
  name: EffectName;
  input: unknown;
  digest: string;
}

/** What an engine provides for running one instance of a workflow. */
export interface InstanceOptions {
  workflowContext: Pick<WorkflowContext, "load">;
  /** Returns once the workflow has run as far as it can. */
  settle(): Promise<unknown>;
  digest(input: string): string;
  /** How many effects an epoch holds. */
  epochLength?: number;
  log?(text: string): void;
}

/**
 * One instance of a workflow. Results reach it one at a time, and it runs as far as it can after each.
 * Replayed and live results are delivered by the same code, which is what makes them agree.
 */
export class WorkflowInstance {
  readonly open = new Map<string, Call>();
  /** Set once the workflow has returned or thrown. */
  ended?: { error?: unknown };
  /** Set once the workflow has halted at the boundary of an epoch. */
  epoch?: { since: number; checkpoint: string };
  /** False while the journal is being replayed. */
  live = false;
  readonly owns: (promise: unknown) => boolean;
  readonly #program: Program;
  readonly #options: InstanceOptions;
  /** The `iterate` calls that began with no other effect open. Only such a call can end an epoch, as all later events are its own. */
  readonly #sole = new Map<string, number>();
  #results = 0;

  constructor(started: Entry<Started>, options: InstanceOptions) {
    const { program, owns } = options.workflowContext.load(
      { time: started.time, random: started.seed },
      (text) => this.live && options.log?.(text),
    );
    this.#program = program;
    this.#options = options;
    this.owns = owns;
  }

  async begin({ run, start, settings, args, usualProof }: Started): Promise<void> {
    const { goal, proof = usualProof, limits: given } = settings;
    const beginning: Beginning = {
      run,
      start,
      limits: limitsOf(settings),
      given,
      hasGoal: Boolean(goal?.trim()),
      proof,
      args,
    };
    this.#program.begin(this.#port(), JSON.stringify(beginning));
    await this.#options.settle();
  }

  /** Why a recorded event does not fit what the workflow is doing, if it does not. */
  mismatch(entry: ReplayEntry): string | undefined {
    if (entry.type !== "result") return undefined;
    const call = this.open.get(entry.key);
    if (!call) return `the journal has a result for ${entry.key}, which the workflow did not ask for`;
    return call.digest === entry.digest
      ? undefined
      : `the workflow now gives ${entry.key} another input than the journal has`;
  }

  async deliver(entry: ReplayEntry): Promise<void> {
    const { time } = entry;
    let delivery: Delivery;
    if (entry.type === "resumed")
      delivery = { type: "resumed", time, limits: limitsOf(entry.settings), given: entry.settings.limits };
    else {
      if (entry.limits) {
        const { inForce: limits, given } = entry.limits;
        this.#program.deliver(
          JSON.stringify({ type: "resumed", time, limits, given, onlyLimits: true } satisfies Delivery),
        );
      }
      this.open.delete(entry.key);
      this.#results++;
      if (entry.name === "iterate" && this.open.size === 0) this.#opened(entry);
      delivery = { type: "result", key: entry.key, time, output: entry.output, error: entry.error };
    }
    this.#program.deliver(JSON.stringify(delivery));
    await this.#options.settle();
  }

  #opened({ key, seq, output }: ReplayEntry & { type: "result" }): void {
    this.#sole.set(key, seq);
    if (output) this.#results = 0;
  }

  #port(): Port {
    const { digest, epochLength = 300 } = this.#options;
    return {
      call: (key, name, text) => {
        const call = { key, name, input: JSON.parse(text), digest: digest(text) };
        if (name === "cancel") for (const other of this.open.keys()) if (cancels(call, other)) this.open.delete(other);
        this.open.set(key, call);
      },
      boundary: (key, checkpoint) => {
        const since = this.#sole.get(key);
        if (!this.live || since === undefined || this.open.size > 0 || this.#results < epochLength) return false;
        this.epoch = { since, checkpoint: checkpoint() };
        return true;
      },
      end: (error) => {
        this.ended ??= { error };
      },
    };
  }
}

import type { Tree } from "../git/tree.ts";
import type { Entry, Event, EventOf, Ledger, SessionEnded } from "../journal/events.ts";
import type { Spend } from "../sdk/budget.ts";
import type { EffectName, Input, Output } from "../sdk/protocol.ts";
import type { RunContext } from "./run-context.ts";

/** Why a step is idle. Time spent on people and quotas is not counted. */
export type Wait = "person" | "quota" | "timer";

/** What an engine gives one execution of an effect. An effect runs at least once, so it must be safe to repeat. */
export interface Step {
  key: string;
  runContext: RunContext;
  /** Aborted when the run stops or a race is lost. */
  signal: AbortSignal;
  ledger(): Ledger;
  /** It outlasts the process once this returns; on a Temporal worker, once it has been flushed. */
  emit(event: Event): void;
  /** For callbacks that must not throw: an event that the run can do without if it cannot be written. */
  remark(event: Event): void;
  /** Recorded together with the step's result, so exactly once. */
  emitWithResult(event: Event): void;
  /** The latest event of this type and key. */
  find<Type extends Event["type"]>(type: Type, key: string): Entry<EventOf<Type>> | undefined;
  /** The events after the one of this number. */
  read(after: number): Iterable<Entry>;
  /** Idles until a moment, or until `ready`. */
  wait(reason: Wait, until: number, ready?: () => boolean): Promise<void>;
  /** Whether a person has asked the run to stop at its next boundary. */
  paused(): boolean;
  /** Set for a command that judges by itself, and is held to none of the run's limits. */
  isOutsideWorkflow?: true;
  /** Present on a Temporal worker, where other machines run the steps beside this one. */
  worker?: WorkerServices;
}

/** What a session changes, unless it is a reviewer's. */
export interface SessionFiles {
  tree: Tree;
  notesCopy: {
    id: string;
    /** The version of the notes that the session was given. */
    base?: string;
    gather(): { pages: ReadonlyMap<string, Buffer>; leftOut: string[] } | undefined;
    become(label: { id: string; base?: string }, pages: ReadonlyMap<string, Buffer>): void;
  };
}

/** On Temporal, steps run on different machines. This gives them locks, a share of the budget, and a place to save work. */
export interface WorkerServices {
  /** Runs `task` under a lock that spans machines. It sees every event that earlier holders of the lock emitted. */
  turn<Result>(name: string, task: () => Promise<Result>): Promise<Result>;
  /** Returns once all that the step has emitted is durable. Throws if the step has been given to another machine. */
  flush(): Promise<void>;
  /** Says what is left of the budgets that a running session draws on, so that it can be held to its share. */
  lease(room: Spend): void;
  /** Puts a session's files and notes, and its end if it has had one, where the step's next try will find them. */
  saveSession(work: SessionFiles | undefined, ended?: SessionEnded): Promise<void>;
  /** Does the same now and then while a session runs, in case its machine dies. Returns the function that stops it. */
  keepSavingSession(work: SessionFiles): () => Promise<void>;
  /** Restores the files and notes that an earlier attempt saved. Returns whether there were any. */
  restoreSession(work: SessionFiles): Promise<boolean>;
  /** A wait frees the machine, and the effect starts again afterwards. This is true on that second start. */
  waited: boolean;
}

/** One step of the run at a time, for each name. */
export function inTurn<Result>(
  { runContext, worker }: Pick<Step, "runContext" | "worker">,
  name: string,
  task: () => Promise<Result>,
): Promise<Result> {
  return runContext.turns.take(name, worker ? () => worker.turn(name, task) : task);
}

export type Effect<Name extends EffectName> = (step: Step, input: Input<Name>) => Promise<Output<Name>>;

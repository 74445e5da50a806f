/** What passes between the Temporal workflow, the workers and the machine that started a run. */
import type { Entry, Event, Ledger, Posted, RunConditions, Started } from "../../journal/events.ts";
import type { Problem } from "../../sandbox/sandbox.ts";
import type { StopReason } from "../../sdk/nouns.ts";
import type { ParkDetails, Wait } from "../../workspace/step.ts";
import type { Asked } from "../driver/messages.ts";
import type { Deliverable } from "../driver/replay.ts";
import type { Call } from "../driver/workflow-instance.ts";

export const WORKFLOW = "pawlRun";
export const TICK = "pawlTick";
/** Signals: a step's `Report`, and a person's messages. */
export const REPORT = "report";
export const POST = "post";
/** The query for `News`. */
export const NEWS = "news";

/** A worker that has been silent for so long is taken for lost. */
export const HEARTBEAT_TIMEOUT = 20_000;
/** How often a step is tried before its run stops. */
export const MOST_TRIES = 4;

/** Sessions have slots of their own, so that a short step never queues behind an hour's work. */
export const sessionQueue = (queue: string): string => `${queue}-sessions`;
/** Served by the `pawl run` that follows a run, for the steps that need the user's repository. */
export const homeQueue = (id: string): string => `${id}-home`;

/** One stretch of a run, from a start or a resume to a stop. */
export interface Drive {
  /** The run's name in the store, and its workflow's id. */
  id: string;
  /** How long the journal was when the stretch began. */
  since: number;
}

/** The workflow's input. All else is in the store, so it is also all that continue-as-new carries. */
export interface Launch {
  drive: Drive;
  /** How many events the store holds. */
  length: number;
  /** The last message that the journal has dealt with, and those after it. */
  read: number;
  inbox: Posted[];
  asked: Asked[];
  /** What workers that were taken for lost reported while the last execution was ending. */
  late?: Report[];
  /** For a stretch's first execution, which journals them with a worker's agents and sandbox. */
  terms?: RunConditions;
  wait: boolean;
  heartbeatTimeout: number;
  epochLength?: number;
  /** The length of Temporal's history at which the workflow makes way for a new execution. */
  historyLength?: number;
}

/** What an execution needs in order to replay the journal. */
export interface Opening {
  started: Entry<Started>;
  ledger: Ledger;
  code: string;
  replay: Deliverable[];
  terms?: RunConditions | Problem;
}

/** One try of one effect. Its token fences it: once another try has begun, only what it spent still counts. */
export interface Order {
  drive: Drive;
  token: string;
  call: Omit<Call, "digest">;
  waited: boolean;
}

/** The parts of a run's corner of the store. Each machine fetches only those that it needs. */
export type Lane = "kit" | "snapshots" | "shared" | "files";
/** How many times a process has pushed to each lane. */
export type Pushes = Partial<Record<Lane, number>>;

/** It may arrive twice. `from` is how many of the try's events came before these. */
export interface Report {
  token: string;
  from: number;
  events: Event[];
  /** Every turn that the try holds or waits for, as of its `version`. */
  turns: { version: number; names: string[] };
  pusher: string;
  pushes: Pushes;
}

export type Outcome =
  /** `events` go into the journal with the result. */
  | { is: "finished"; events: Event[]; output?: unknown; error?: string }
  | { is: "parked"; reason: StopReason; detail: string; details: ParkDetails }
  /** With no `until`, for as long as it takes. */
  | { is: "waiting"; reason: Wait; until?: number }
  /** Cancelled, out of lease, or on a worker that is shutting down. It does not count as a try. */
  | { is: "interrupted" }
  | { is: "failed"; why: string };

/** An entry on its way to a journal, with what the workflow had printed before it. */
export type Told = Entry & { printed?: string[] };

export interface News {
  execution: string;
  /** The store has the events up to `base`, and the execution those from there to `length`. */
  base: number;
  length: number;
  /** A page of those that were asked for. */
  entries: Told[];
  read: number;
  paused: boolean;
  /** How many tries are out, and so may be spending. */
  out: number;
  /** Whether one of them is for the user's own machine. */
  wantedAtHome: boolean;
  pushes: Record<string, Pushes>;
  /** Those of the asker's tries that are current: how many of their events are in the journal, and their turns. */
  tries: Record<string, { taken: number; turns: string[] }>;
}

export interface Activities {
  open(launch: Pick<Launch, "drive" | "terms">): Promise<Opening>;
  perform(order: Order): Promise<{ report?: Report; outcome: Outcome }>;
  /** Finds the user's own line in a stack. */
  explain(drive: Drive, error: { message: string; stack?: string }): Promise<{ message: string; at?: string }>;
  /** Moves the execution's events to the store. */
  archive(drive: Drive): Promise<void>;
}

/** Served by `pawl schedule`. */
export interface Ticks {
  /** `due` is when the schedule meant it to begin. It says what it did. */
  tick(due: number): Promise<string>;
}

import type { Condition } from "./condition.ts";
import type { Check, Review, Role, Session, Snapshot, StopReason, Verdict } from "./nouns.ts";
import type { Executed, Merged, Milestone } from "./protocol.ts";
import type { Ratcheted, RatchetRules } from "./ratchet.ts";
import type { StandardSchema } from "./reply.ts";
import type { Duration, Limits, SpendLimits } from "./settings.ts";

export interface AgentOptions {
  /** Added to the brief: what this session should know. */
  context?: string;
  /** Verdicts and reviews whose evidence goes into the brief. */
  feedback?: (Verdict | Review)[];
  /** Seen by the agent as `PAWL_LAP`. */
  lap?: number;
}

export interface RequestOptions {
  /** After this long the request expires. An expired request is never an approval. */
  deadline?: Duration;
}

export type Approval = { approved: true; commit: string } | { approved: false; reason: string; expired: boolean };

export type Action =
  | { outcome: "ran"; exitCode: number; output: string }
  | { outcome: "rejected"; reason: string }
  /** A crash left it unknown whether the command ran, and a person chose not to run it again. */
  | { outcome: "unknown"; reason: string };

export type Halt = Exclude<StopReason, "satisfied">;

export type ChildResult =
  | { stop: "satisfied"; snapshot: Snapshot; verdicts: Verdict[] }
  /** `snapshot` is the best that the child kept. */
  | { stop: Halt; snapshot: Snapshot; detail: string };

export interface ChildOptions {
  name?: string;
  /** The parent's start when absent. */
  start?: Snapshot;
  /** The child's own totals. Whatever it spends also counts against the parent. */
  limits?: SpendLimits;
}

export type Body = (run: Run) => Promise<unknown>;

/** Everything a workflow can do. Each method is a durable step: once it has finished, it never runs again. */
export interface Run {
  readonly name: string;
  readonly start: Snapshot;
  /** The limits in force; `pawl resume` may change them. */
  readonly limits: Limits;
  /** How many times the run has been resumed. */
  readonly resumes: number;

  /** One fresh session of a reviewing role. The snapshot comes back as it went in. */
  agent(
    role: Role & { review: true },
    snapshot: Snapshot,
    options?: AgentOptions,
  ): Promise<Session & { review: Review }>;
  /** One fresh session whose reply must fit `output`. An invalid reply is retried once, and then blocks the run. */
  agent<Output>(
    role: Role,
    snapshot: Snapshot,
    options: AgentOptions & { output: StandardSchema<Output> },
  ): Promise<Session & { output: Output }>;
  /** One fresh session. Protected paths are put back before the snapshot is taken. */
  agent(role: Role, snapshot: Snapshot, options?: AgentOptions): Promise<Session & { review?: Review }>;

  /** Rules on a clean copy of the snapshot. `clean` leaves out the check's declared cache. */
  check(check: Check, snapshot: Snapshot, options?: { clean?: boolean }): Promise<Verdict>;

  /** Runs a command in the sandbox, and returns the files as it left them. */
  exec(command: string, snapshot: Snapshot, options?: { timeout?: Duration }): Promise<Executed>;

  merge(ours: Snapshot, theirs: Snapshot): Promise<Merged>;

  /** The ratchet: moves the run's branch to the snapshot, unless a check that the run has seen finds it worse. */
  keep(snapshot: Snapshot, rules?: RatchetRules): Promise<Ratcheted>;

  /** A person's answer, or `undefined` if they declined or the deadline passed. */
  ask(question: string, options?: RequestOptions): Promise<string | undefined>;

  approve(text: string, snapshot: Snapshot, options?: RequestOptions): Promise<Approval>;

  /** An irreversible command: asks first, and runs it at most once, outside the sandbox, in a copy of the snapshot. */
  act(command: string, snapshot: Snapshot, options?: RequestOptions): Promise<Action>;

  sleep(duration: Duration): Promise<void>;

  /** The first branch to finish wins. What the others started on their own `run` is cancelled. */
  race<Result>(branches: ((run: Run) => Promise<Result>)[]): Promise<Result>;

  /** Runs a sub-workflow. Its `done` and `stop` come back as a value, and its `keep` leaves the branch alone. */
  child(workflow: Body | { body: Body }, options?: ChildOptions): Promise<ChildResult>;

  /**
   * Calls `step` with each state it returns until it returns `undefined`, and gives the last state.
   * The state is JSON and must hold all that a step hands on: between steps the engine may restart from it.
   */
  iterate<State>(state: State, step: (state: State) => Promise<State | undefined>): Promise<State>;

  /** The same run, with `name` added to the path of every step. */
  scope(name: string): Run;

  /** Adds a line to the log. */
  record(milestone: Milestone): Promise<void>;

  /** Parks the run here. It returns when a person resumes the run. `flags` are suggested for `pawl resume`. */
  stop(reason: Halt, detail: string, options?: { at?: string; flags?: string }): Promise<void>;

  /** Whether these verdicts may end the run. If only opinions support them, and those are not trusted, a person decides. */
  vouch(verdicts: Verdict | Verdict[], options?: { when?: Condition }): Promise<Approval>;

  /** Ends the run as satisfied, if these verdicts on one commit all pass, or make `when` hold. */
  done(verdicts: Verdict | Verdict[], options?: { when?: Condition }): Promise<never>;
}

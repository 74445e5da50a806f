import type { Condition } from "./condition.ts";
import type { Duration, Limits } from "./limits.ts";
import type { Check, Proved, Review, Role, Session, Snapshot, StopReason, Verdict } from "./nouns.ts";
import type { Proof } from "./proof.ts";
import type { Declaration, Demand, Executed, Merged, Milestone, Restored } from "./protocol.ts";
import type { Ratcheted, RatchetRules } from "./ratchet.ts";
import type { StandardSchema } from "./reply.ts";
import type { Assignment, Availability } from "./unit-state.ts";

export interface AgentOptions {
  /** This session's part of the goal. Like the goal, and unlike `context`, it is never shortened. */
  task?: string;
  /** Added to the brief: what this session should know. */
  context?: string;
  /** Verdicts and reviews whose evidence goes into the brief. */
  feedback?: (Verdict | Review)[];
  /** Seen by the agent as `PAWL_LAP`. */
  lap?: number;
  /** The unit that it works for. A question that it leaves is then the caller's to ask. */
  unit?: Assignment;
  /** The run can do without its reply, so an agent that fails at once does not block it. */
  optional?: boolean;
}

export interface CheckOptions {
  /** Leaves out the check's declared cache. */
  clean?: boolean;
  /** Runs a failure a second time, so that a flaky test does not decide it. */
  confirm?: boolean;
  /** Measures a score afresh, beside this snapshot's, for the verdict's `gain`. A target has to be met afresh too. */
  since?: Snapshot;
  /** Judges one piece of the work against the tests of the snapshot that it began at. The run's ratchet does not take the check up. */
  base?: Snapshot;
  /** With `base`: what tests are compared with, and the paths that are the artefact even if the command names them. */
  best?: Snapshot;
  scope?: string[];
  /** What is lifted for this piece of the work. */
  unprotect?: string[];
}

export interface PutBackOptions extends Pick<CheckOptions, "unprotect"> {
  /** The snapshot whose tests and settings are restored. The best when absent. */
  to?: Snapshot;
  /** Names the ref under which the work is kept as it was written. */
  lap?: number;
}

export interface KeepOptions extends RatchetRules, Pick<CheckOptions, "base"> {
  /** Compares with this snapshot in place of the best, and leaves the branch alone. */
  over?: Snapshot;
  /** Later work is compared with this snapshot's tests, and no longer with the start's. */
  freeze?: boolean;
}

export interface CommitOptions {
  onto: Snapshot;
  /** The last session's when absent. */
  subject?: string;
  /** The subject is the user's own, so it may close an issue or mention a person. */
  byUser?: boolean;
  /** Where the sessions' own commits lie, if the snapshot holds other work too. */
  work?: { from: Snapshot; to: Snapshot };
}

export interface DoneOptions extends Demand {
  when?: Condition;
  /** The commits that a rejection may take the run back to. By default, any on its branch. */
  among?: string[];
}

export interface ExecOptions extends Pick<AgentOptions, "lap" | "unit"> {
  timeout?: Duration;
}

export interface StopOptions {
  /** Resuming cannot help, so `pawl revise` is suggested. */
  revise?: boolean;
  at?: string;
  /** Suggested for `pawl resume`. */
  flags?: string;
  /** Interrupts the other steps, which otherwise finish first. */
  now?: boolean;
}

export interface RequestOptions {
  /** After this long the request expires. An expired request is never an approval. */
  deadline?: Duration;
}

export type Approval =
  | { approved: true; commit: string }
  | {
      approved: false;
      reason: string;
      expired: boolean;
      /** Where the run went back to, if what a person rejected is a change of behaviour. */
      returnedTo?: Snapshot;
      /** Nobody was asked: the proof does not hold, and `reason` says why. */
      unproved?: boolean;
    };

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
  /** The child's own totals, by default its workflow's. Whatever it spends also counts against the parent. */
  limits?: Limits;
}

export type Body = (run: Run) => Promise<unknown>;

/** Everything a workflow can do. Each method is a durable step: once it has finished, it never runs again. */
export interface Run {
  readonly name: string;
  readonly start: Snapshot;
  /** The limits in force; a person may change them at any step. */
  readonly limits: Limits;
  /** Those of them that the user set. */
  readonly givenLimits: Limits;
  /** How many times the run has been resumed. */
  readonly resumes: number;
  /** Whether the run has a goal, and the proof that was set for it. */
  readonly hasGoal: boolean;
  readonly proof: Proof | undefined;

  /** One fresh session of a reviewing role. The snapshot comes back as it went in. */
  agent(
    role: Role & { review: true },
    snapshot: Snapshot,
    options?: AgentOptions,
  ): Promise<Session & { review: Review }>;
  /** With `optional`, a second invalid reply leaves `output` undefined, and the run goes on. */
  agent<Output>(
    role: Role,
    snapshot: Snapshot,
    options: AgentOptions & { output: StandardSchema<Output>; optional: true },
  ): Promise<Session & { output?: Output }>;
  /** One fresh session whose reply must fit `output`. An invalid reply is retried once, and then blocks the run. */
  agent<Output>(
    role: Role,
    snapshot: Snapshot,
    options: AgentOptions & { output: StandardSchema<Output> },
  ): Promise<Session & { output: Output }>;
  /** One fresh session. Fixed paths are put back before the snapshot is taken. */
  agent(role: Role, snapshot: Snapshot, options?: AgentOptions): Promise<Session & { review?: Review }>;

  /** Runs a check on a clean copy of the snapshot, which it never alters. The verdict says which tests are lost. */
  check(check: Check, snapshot: Snapshot, options?: CheckOptions): Promise<Verdict>;

  /** The snapshot with its tests, scripts and settings as they were. The version as written stays under a ref. */
  putBack(snapshot: Snapshot, options?: PutBackOptions): Promise<Restored>;

  /**
   * What shows that the work since `base` is done. With `owed`, what an earlier run left unproved counts too.
   * With `suspectSince`, the work since that snapshot is searched for special cases.
   */
  prove(
    snapshot: Snapshot,
    checks: Check[],
    options: { base?: Snapshot; owed?: boolean; suspectSince?: Snapshot },
  ): Promise<Proved>;

  /** The snapshot's files as one commit. */
  commit(snapshot: Snapshot, options: CommitOptions): Promise<Snapshot>;

  /** Runs a command in the sandbox, and returns the files as it left them. */
  exec(command: string, snapshot: Snapshot, options?: ExecOptions): Promise<Executed>;

  /** Asks whether something outside is there yet. The command runs outside the sandbox, in a copy of the start. */
  probe(command: string, options?: { unit?: string; attempt?: number }): Promise<Availability>;

  /** `base` with only the test files of `work`, if it changed any, and whether it changed other code. */
  testsOf(base: Snapshot, work: Snapshot): Promise<{ tests?: Snapshot; code: boolean }>;

  /** The snapshot with these tasks ticked in a task file. */
  tick(snapshot: Snapshot, file: string, ids: string[]): Promise<Snapshot>;

  /** The project's list of constraints, which outlasts the run, after adding these. */
  constraints(add?: string[]): Promise<string[]>;

  /** With `base`, only the change from there to `theirs` is made again on `ours`. */
  merge(ours: Snapshot, theirs: Snapshot, options?: { base?: Snapshot }): Promise<Merged>;

  /** The ratchet: moves the run's branch to the snapshot, unless it is worse, or loses a test without saying why. */
  keep(snapshot: Snapshot, options?: KeepOptions): Promise<Ratcheted>;

  /** A person's answer, or `undefined` if they declined or the deadline passed. */
  ask(question: string, options?: RequestOptions): Promise<string | undefined>;

  approve(text: string, snapshot: Snapshot, options?: RequestOptions): Promise<Approval>;

  /** An irreversible command: asks first, and runs it at most once, outside the sandbox, in a copy of the snapshot. */
  act(command: string, snapshot: Snapshot, options?: RequestOptions): Promise<Action>;

  sleep(duration: Duration): Promise<void>;

  /** The first branch to finish wins. What the others started on their own `run` is cancelled. */
  race<Result>(branches: ((run: Run) => Promise<Result>)[]): Promise<Result>;

  /** Runs a sub-workflow. Its `done` and `stop` come back as a value, and its `keep` leaves the branch alone. */
  child(workflow: Body | Workflow, options?: ChildOptions): Promise<ChildResult>;

  /**
   * Calls `step` with each state it returns until it returns `undefined`, and gives the last state.
   * The state is JSON and must hold all that a step hands on: between steps the engine may restart from it.
   */
  iterate<State>(state: State, step: (state: State) => Promise<State | undefined>): Promise<State>;

  /** The same run, with `name` added to the path of every step. */
  scope(name: string): Run;

  /** Adds a line to the log. */
  record(milestone: Milestone): Promise<void>;

  /** Parks the run here. It returns when a person resumes the run. */
  stop(reason: Halt, detail: string, options?: StopOptions): Promise<void>;

  /** Whether these verdicts may end the run. A person decides about lost tests, opinions, and what `deliver: merge` needs. */
  vouch(verdicts: Verdict | Verdict[], options?: DoneOptions): Promise<Approval>;

  /** Ends the run as satisfied, if these verdicts on one commit all pass, or make `when` hold. */
  done(verdicts: Verdict | Verdict[], options?: DoneOptions): Promise<never>;
}

export interface Workflow {
  kind: "workflow";
  /** `args` are what pawl.yaml and the flags gave; a workflow file has none. */
  body: (run: Run, args?: unknown) => Promise<unknown>;
  declare: (args?: unknown) => Declaration;
}

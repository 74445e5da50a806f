/** Everything that a journal holds. This is the stored format: fields may be added, never changed or removed. */

import type { Ending } from "../agents/contract.ts";
import type { Setup } from "../ecosystems/setup.ts";
import type { IgnoredCopy } from "../git/ignored-copies.ts";
import type { Origin } from "../git/origin.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import type { Spend } from "../sdk/budget.ts";
import type { Basis } from "../sdk/claim.ts";
import type { Limits } from "../sdk/limits.ts";
import type { Snapshot, StopReason } from "../sdk/nouns.ts";
import type { Proof } from "../sdk/proof.ts";
import type { Declaration, EffectName, Input, Milestone, Reply, Request, VerdictSummary } from "../sdk/protocol.ts";
import type { RunSettings, SandboxKind } from "../sdk/settings.ts";
import type { Billing, Fault } from "../sdk/usage.ts";
import type { CheckResult, Inherited, JudgeEvent, JudgeState } from "./judge-state.ts";

/** What a run prints before it spends anything: its agents, sandbox, set-up and protected files. */
export interface Terms {
  agents: ({ label: string; billing: Billing } | Problem)[];
  sandbox: SandboxKind;
  setup?: Setup;
  /** The user's own folders of packages that checks and agents read. */
  installed?: string[];
  protects: string[];
  /** The project has no tests or check scripts yet, so the agent will write its own. */
  writesOwnChecks: boolean;
  /** Ignored files that a check might need and will not find. */
  ignored: string[];
  /** Files that are copied and never committed, for the unstaged secrets that they may hold. */
  secrets?: string[];
  /** The user's git hooks, which pawl does not run. */
  hooks?: string[];
}

/** The commits of the run's store that hold what git ignores. */
export interface IgnoredState {
  /** There are several after parallel work, or a lap that was rolled back, until the next step joins them. */
  copies: IgnoredCopy[];
  /** As they stood when the last lap ended. */
  beforeLap: IgnoredCopy[];
}

export interface Started {
  type: "started";
  run: string;
  /** Absent for a scratch run, which leaves no ref in the user's repository. */
  branch?: string;
  origin: Origin;
  start: Snapshot;
  /** What git ignored in the run that it goes on from. */
  ignored?: IgnoredCopy[];
  /** The start as the user's repository has it. */
  delivered: string;
  settings: RunSettings;
  declared: Omit<Declaration, "settings">;
  /** The hash of the pinned workflow, and its arguments. */
  bundle: string;
  args: unknown;
  seed: number;
  /** Absent for the local engine. */
  engine?: "temporal";
  /** Set unless its workflow expects every change to a guarded file to be put back as a session ends. */
  judgesChanges?: true;
  /** The proof that this kind of run has, unless the user sets one. */
  usualProof?: Proof;
  inherited?: Inherited;
  /** The run that this one goes on from. */
  from?: string;
  fromLap?: number;
  /** Every run that led to this one, oldest first, with what each had spent. */
  line?: { run: string; laps: number; spent: Spend }[];
  /** The version of the notes that it begins with. */
  notes?: string;
  /** The run that this one builds again from scratch, and the explanation that is all it knows of that run. */
  rebuilds?: { run: string; explanation: string };
  /** The issue that its goal came from, and that its pull request closes. */
  issue?: { number: number; title: string };
}

/** What a satisfied run rests on. */
export interface Result {
  basis: Basis;
  approved: boolean;
  verdicts: VerdictSummary[];
  /** What `deliver` did: the decision to merge, or the pull request's address. */
  delivery?: string;
}

export interface Stop {
  stop: StopReason;
  detail: string;
  at: string;
  /** The command to type next. */
  next: string;
  result?: Result;
  /** A person paused the run, so no step was cut short. */
  paused?: true;
}

export interface SessionEnded {
  type: "session_ended";
  key: string;
  ending: Ending;
  reply: string;
  question?: string;
  explanation?: string;
  cut?: string;
}

/** A person's message to the next session, or with `keep` to all later ones. */
export interface Saying {
  text: string;
  keep?: boolean;
  unit?: string;
}

export type Event =
  | Started
  | { type: "resumed"; settings: RunSettings }
  /** A person changed these limits, and the run went on or stayed stopped as it was. */
  | { type: "limits"; limits: Limits }
  /** A resume found that the user had changed, added or deleted included files. The origin has these fields from now on. */
  | ({ type: "included"; changed: string[] } & Pick<Origin, "included" | "secretFiles" | "includedVersion">)
  | ({ type: "terms" } & Terms)
  /** `key` is the step at which the run parked. */
  | ({ type: "stopped"; key?: string } & Stop)
  /** An effect's outcome. `error` is a refusal, thrown in the workflow. `limits` are new ones, which it learns of first. */
  | {
      type: "result";
      key: string;
      name: EffectName;
      digest: string;
      input: unknown;
      output?: unknown;
      error?: string;
      limits?: { inForce: Limits; given?: Limits };
    }
  /** A checkpoint. Replay skips from the event numbered `since`, where a `run.iterate` began, to here. */
  | { type: "epoch"; since: number; checkpoint: string; ledger: Ledger }
  /** Whether time now counts against `limits.time`. It also shows that the run was alive at this moment. */
  | { type: "clock"; running: boolean }
  /** The machine was suspended for so long just before this, which is no part of `time`. */
  | { type: "suspended"; milliseconds: number }
  /** A session's change, or part of it, was kept out of its snapshot. Its key is a slash and the unit, if there is one. */
  | { type: "kept_out"; key: string; text: string }
  /**
   * What a step wrote where git ignores it: the files that may be work, and what seems `built`.
   * Earlier files are `settled` once they are removed, or committed after all.
   */
  | { type: "ignored"; copy: IgnoredCopy; replaces: string[] }
  /** A lap's `scope` is the path of the steps that it is made of. */
  | (Milestone & { scope?: string })
  /** A long step, or a stage of one, began. `output` is a file. */
  | { type: "began"; key: string; stage: string; command: string; output?: string }
  | {
      type: "session";
      key: string;
      role: string;
      agent: string;
      billing: Billing;
      lap?: number;
      accounts: string[];
      brief: string;
      transcript: string;
    }
  | { type: "usage"; key: string; accounts: string[]; spend: Partial<Spend>; tool?: string; estimated?: true }
  /** A provider failed. The session does not count, and `agent` is not tried again before `until`. */
  | { type: "fault"; key: string; accounts: string[]; agent: string; fault: Fault; until: number; streak?: Streak }
  | SessionEnded
  /** The sandbox kept a session from reaching a host. `allow` is the setting that would let it. */
  | { type: "refused"; key: string; host: string; allow: string }
  | { type: "warning"; text: string }
  /** A constraint was added to the project's list in `file`. */
  | { type: "learned"; text: string; file: string }
  /** A step's copy of the notes, whose id is `desk`, held the version `own`, and was merged into `version`. */
  | {
      type: "notes";
      key: string;
      desk: string;
      own: string;
      version: string;
      changed: string[];
      pages: number;
      bytes: number;
    }
  /** `before` and `after` are the size of the notes in bytes. */
  | { type: "curated"; key: string; before: number; after: number; underCap: boolean }
  /** A model's account, after so many laps or sessions. It is empty if the model gave none. */
  | { type: "reflection"; key: string; after: number; of: "lap" | "session"; text: string }
  /** Its key is the commit that a model explained. */
  | { type: "explained"; key: string; agent: string; text: string }
  | ({ type: "said"; id: string } & Saying)
  /** Its key is the session that got the message. */
  | { type: "heard"; key: string; id: string }
  /** A person withdrew every kept and unread message. */
  | { type: "unsaid" }
  /** The result of running a check. Its key is a digest of the tree, the check and any opponent in a duel. */
  | { type: "ruling"; key: string; check: string; ruling: CheckResult }
  | JudgeEvent
  /** The run's branch is at this commit of the user's repository. */
  | { type: "delivered"; commit: string }
  | ({ type: "request"; key: string; id: string; expires?: number } & Request)
  | { type: "reply"; key: string; id: string; outcome: Reply["outcome"] | "withdrawn"; text: string }
  | { type: "timer"; key: string; until: number }
  /** Its key is the approval that the action used up. */
  | { type: "acting"; key: string; command: string };

export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

/** An event as the journal holds it: numbered, with its time in epoch milliseconds. */
export type Entry<Of = Event> = Of & { seq: number; time: number };

/** Whether this effect is a `cancel` that ends the step with this key. */
export function cancels({ name, input }: { name: EffectName; input: unknown }, key: string): boolean {
  return name === "cancel" && (input as Input<"cancel">).paths.some((path) => key.startsWith(path));
}

/** What a person asks of a run, through its inbox. */
export type Message =
  /** `because` is for a stop that is pawl's own doing, on the machine that follows a run. */
  | { type: "stop"; because?: Pick<Stop, "stop" | "detail"> & { next?: string } }
  | { type: "pause" }
  | ({ type: "say" } & Saying)
  | { type: "unsay" }
  | { type: "limits"; limits: Limits }
  | ({ type: "reply"; id: string } & Reply);

/** How many provider faults in a row one step has met, with no work done between them. */
export interface Streak {
  count: number;
  since: number;
}

/** A message in a run's inbox. */
export interface Posted {
  id: number;
  time: number;
  message: Message;
}

/** A person's message that some session has yet to read. */
export interface PendingMessage extends Omit<EventOf<"said">, "type"> {
  /** The step that has it. A repeat of that step after a fault or a crash gets it again, and no other does. */
  reader?: string;
}

/** The part of the ledger that links one session to the next. All of it is bounded. */
export interface NotesState {
  /** The current version of the notes. */
  notes?: string;
  messages: { count: number; pending: PendingMessage[] };
  /** Finished sessions of the workflow's own. They stand in for laps where a workflow has none. */
  worked: number;
  curator: { count: number; failures: number; notBefore: number };
  reflection: { count: number; after: number; text?: string };
}

/**
 * The run's own state, such as its spending and its best snapshot, which no workflow can change. It is computed from
 * the events, and is small enough to save with each checkpoint.
 */
export interface Ledger extends JudgeState {
  spent: Spend;
  laps: number;
  /** How often a person has changed the limits without a resume. */
  limitChanges?: number;
  /** Spend by role, and by child where a child has limits. */
  accounts: Record<string, Spend>;
  clock: { at: number; running: boolean };
  /** The tip of the run's branch. */
  delivered: string;
  /** The proof that its loop is held to. */
  proof?: Proof;
  /** The first few paths that were put back, and hosts that were refused. */
  trace: { tampered: string[]; refused: string[] };
  ignored?: IgnoredState;
  /** The `then` commands of the loops that have begun. */
  acts?: string[];
  /** The roles that have had a lap. */
  roles: string[];
  /** When each agent that had a fault may be tried again. */
  resting: Record<string, number>;
  requests: { asked: number; open: EventOf<"request">[] };
  memory: NotesState;
}

/**
 * The boundary between a pinned workflow bundle and the pawl that runs it. A stored run keeps its old
 * bundle, so everything here is a stored format: fields may be added, never changed or removed.
 */

import type { Condition } from "./condition.ts";
import type { Limits, SpendLimits } from "./limits.ts";
import type {
  Changed,
  Check,
  Finding,
  LapOutcome,
  Losses,
  Proved,
  Role,
  Session,
  Snapshot,
  StopReason,
  Unproved,
  Verdict,
  Work,
} from "./nouns.ts";
import type { Proof } from "./proof.ts";
import type { Ratcheted, RatchetRules, Standing } from "./ratchet.ts";
import type { Settings } from "./settings.ts";
import type { Assignment, Availability, UnitStatus } from "./unit-state.ts";

/** A child's own limits, named by its path. */
export interface Allowance {
  path: string;
  limits: SpendLimits;
}

export type Executed = Work & { exitCode: number; output: string };
export type Merged = { outcome: "merged"; snapshot: Snapshot } | { outcome: "conflict"; paths: string[] };
export type Acted = { outcome: "ran"; exitCode: number; output: string } | { outcome: "unknown" };

/** A snapshot with its tests and settings as they were. */
export interface Restored {
  snapshot: Snapshot;
  /** The paths that were put back. */
  tampered: string[];
  /** Those of them that held something new, such as a test, a script or a setting. */
  dropped: string[];
  /** Those of them that are scripts or settings. */
  settings: string[];
}

/** What a result has to show, beside verdicts that pass. */
export interface Demand {
  /** The run's own setting when absent, and failing that `checks`. */
  proof?: Proof;
  /** Where the work began. The run's start when absent. */
  since?: Snapshot;
  /** An agent's reason why no test can show the goal. With it, a person decides where the proof is lacking. */
  explanation?: string;
  /** What the workflow itself finds lacking. */
  lacking?: string;
  /** Each unit has given its own proof. */
  eachUnit?: boolean;
}

/** What a person is asked to approve: tests that are lost, and work that no test shows. */
export interface Behaviour {
  lost: Losses;
  changed: Changed;
  reasons: string[];
  unproved: Unproved[];
  /** Suspected special cases. */
  suspects?: Finding[];
}

export interface Request {
  kind: "approval" | "question";
  text: string;
  /** An approval is void for any other commit. */
  commit?: string;
  /** The command that an approval lets run outside the sandbox. */
  command?: string;
  /** Set when an approval lets the commit into the user's branch. */
  merge?: boolean;
  /** Set when an approval accepts a change of behaviour. */
  behaviour?: Behaviour;
  /** In milliseconds. */
  deadline?: number;
}

/** `text` is the answer, or the reason for a rejection. */
export interface Reply {
  outcome: "approved" | "answered" | "rejected" | "expired";
  text: string;
}

/** What a workflow adds to the log. */
export type Milestone =
  /** `doneWhen` says what will count as done, and `action` is the `then` command. */
  | { type: "start"; commit?: string; verdicts: VerdictSummary[]; proof?: Proof; doneWhen?: string; action?: string }
  /** A tester's tests fail as they should, and are frozen. They are not on the branch until they pass. */
  | { type: "tests"; commit: string; changed: string[]; verdicts: VerdictSummary[] }
  | {
      type: "lap";
      lap: number;
      unit?: string;
      /** The roles that changed files in it. */
      roles?: string[];
      outcome: LapOutcome;
      commit: string;
      tampered: string[];
      /** It loses tests and says why, so it stands only if a person approves. */
      provisional?: boolean;
      /** It works on frozen tests that still fail, so it is not on the branch. */
      draft?: boolean;
      /** The lap whose work it began on. The start is 0. */
      parent?: number;
      /** The laps of the same round whose gains it was tried together with, and those that it was tried without. */
      joined?: number[];
      replaces?: number[];
      /** The branch of a widened search that it belongs to, from 1. */
      branch?: number;
      /** Why it was rolled back, had files put back, or left its draft or its unit unfinished. A kept lap may have one. */
      why?: string;
      verdicts: VerdictSummary[];
    }
  /** A graph left a node. `edge` is the label of the edge in its drawing. */
  | { type: "node"; node: string; outcome: string; next?: string; edge?: string; branch?: string }
  /** Units that are new, or changed. `sessions` is how many all the run's units may need. */
  | { type: "plan"; units: UnitOutline[]; sessions: number }
  | ({ type: "unit"; unit: string } & UnitStatus)
  | { type: "note"; text: string };

/** A unit as it is shown before work starts. */
export interface UnitOutline {
  id: string;
  /** The units that have to land first, and what each of them passes on. */
  needs: string[];
  passes: Record<string, string>;
  unprotect?: string[];
  red?: boolean;
  group?: string;
  mustBringTests?: boolean;
  title: string;
  scope?: string[];
  checks: string[];
}

/** A verdict without its bulk. */
export type VerdictSummary = Pick<
  Verdict,
  "id" | "check" | "status" | "basis" | "reason" | "hidden" | "score" | "interval" | "gain" | "tests" | "flaky"
>;

/** The part of a verdict that goes into the log. */
export function summarise(verdict: Verdict): VerdictSummary {
  const { id, check, status, basis, reason, hidden, score, interval, gain, tests, flaky } = verdict;
  return { id, check, status, basis, reason, hidden, score, interval, gain, tests, flaky };
}

/** The same for verdicts that the ratchet has seen, with the scores as it measured them. */
export function summariseMeasured(verdicts: Verdict[], { measured }: Pick<Ratcheted, "measured">): VerdictSummary[] {
  return verdicts.map((verdict) => {
    const score = measured?.[verdict.check]?.score;
    return { ...summarise(verdict), ...(score && { score: score.value, interval: score.interval }) };
  });
}

/** Every effect: its JSON input and output. */
export interface Effects {
  session: {
    input: {
      role: Role;
      snapshot: Snapshot;
      task?: string;
      context: string;
      lap?: number;
      unit?: Assignment;
      /** The run can do without its reply. */
      optional?: boolean;
      allowances: Allowance[];
    };
    /** `spent` names the allowance that had no room for the session. */
    output: Session | { spent: string; detail: string };
  };
  check: {
    input: {
      check: Check;
      snapshot: Snapshot;
      best?: Snapshot;
      clean?: boolean;
      confirm?: boolean;
      since?: Snapshot;
      base?: Snapshot;
      scope?: string[];
      unprotect?: string[];
    };
    output: Verdict;
  };
  putBack: { input: { snapshot: Snapshot; to?: Snapshot; unprotect?: string[]; lap?: number }; output: Restored };
  prove: {
    input: { snapshot: Snapshot; checks: Check[]; base?: Snapshot; owed?: boolean; suspectSince?: Snapshot };
    output: Proved;
  };
  commit: {
    input: {
      snapshot: Snapshot;
      onto: Snapshot;
      subject?: string;
      byUser?: boolean;
      work?: { from: Snapshot; to: Snapshot };
    };
    output: Snapshot;
  };
  /** `snapshot` is what a person rejected, and `verdicts` are those on it. `among` are the run's commits that it may go back to. */
  rewind: { input: { snapshot: Snapshot; verdicts: Verdict[]; among?: string[] }; output: Snapshot };
  exec: {
    input: { command: string; snapshot: Snapshot; timeout?: string; lap?: number; unit?: Assignment };
    output: Executed;
  };
  probe: { input: { command: string; unit?: string; attempt?: number }; output: Availability };
  testsOf: { input: { base: Snapshot; work: Snapshot }; output: { tests?: Snapshot; code: boolean } };
  tick: { input: { snapshot: Snapshot; file: string; ids: string[] }; output: Snapshot };
  constraints: { input: { add: string[] }; output: string[] };
  merge: { input: { ours: Snapshot; theirs: Snapshot; base?: Snapshot }; output: Merged };
  /** With `over`, the candidate is compared with a child's own best, and the branch stays. */
  keep: {
    input: { snapshot: Snapshot; rules: RatchetRules; over?: Standing; base?: Snapshot; freeze?: boolean };
    output: Ratcheted & { standing: Standing };
  };
  vouch: {
    input: { verdicts: Verdict[]; when?: Condition; demand?: Demand; child?: boolean };
    /** `merge` is the text of the approval that `deliver: merge` needs. `lacking` is why the proof does not hold. */
    output: { snapshot: Snapshot; needsPerson: boolean; merge?: string; behaviour?: Behaviour; lacking?: string };
  };
  /** With `over`, a child is done: the verdicts are verified and the run goes on. */
  done: {
    input: { verdicts: Verdict[]; when?: Condition; demand?: Demand; over?: Standing };
    output: { outcome: "satisfied"; snapshot: Snapshot } | { outcome: "refused"; why: string } | { outcome: "opinion" };
  };
  stop: {
    input: {
      reason: Exclude<StopReason, "satisfied">;
      detail: string;
      at?: string;
      flags?: string;
      now?: boolean;
      revise?: boolean;
    };
    output: null;
  };
  request: { input: Request; output: Reply };
  /** `approval` is the step in which a person approved this command on this commit. */
  act: { input: { command: string; snapshot: Snapshot; approval: string }; output: Acted };
  sleep: { input: { milliseconds: number }; output: null };
  record: { input: Milestone; output: null };
  /** The engine's own: ends every effect under these paths. */
  cancel: { input: { paths: string[] }; output: null };
  /** The engine's own: opens a `run.iterate`. After an epoch, its output is where to go on from. */
  iterate: { input: null; output: { checkpoint: string } | null };
}

export type EffectName = keyof Effects;
export type Input<Name extends EffectName> = Effects[Name]["input"];
export type Output<Name extends EffectName> = Effects[Name]["output"];

export interface Beginning {
  run: string;
  start: Snapshot;
  limits: Limits;
  /** Those of the limits that are not defaults. */
  given?: Limits;
  hasGoal?: boolean;
  /** The proof that the user asked for, or failing that the one that this kind of run has. */
  proof?: Proof;
  args: unknown;
}

/** What reaches a workflow, one at a time, in the journal's order. */
export type Delivery =
  | { type: "result"; key: string; time: number; output?: unknown; error?: string }
  /** With `onlyLimits`, the run never stopped. A bundle that does not know that field still takes the limits. */
  | { type: "resumed"; time: number; limits: Limits; given?: Limits; onlyLimits?: true };

/** What the engine offers a bundle. JSON crosses as text, so that no object is shared. */
export interface Port {
  call(key: string, name: EffectName, input: string): void;
  /** Called between the steps of an iterate. True means that a new epoch takes over. */
  boundary(key: string, checkpoint: () => string): boolean;
  /** The workflow returned, or threw. */
  end(error?: unknown): void;
}

/** What a workflow declares before it runs. */
export interface Declaration {
  settings: Settings;
  checks: Check[];
  roles: Role[];
  /** Commands that may run outside the sandbox. */
  acts: string[];
  /** What has to hold, where the workflow says so. */
  done?: Condition;
  /** Set if only a real run can show how the workflow ends. */
  endIsUnknown?: true;
  /** Present for a run of units: their own checks, and the scope of the unit that each belongs to. */
  unitChecks?: { check: Check; scope?: string[] }[];
  drawing?: Drawing;
}

export function everyCheck({ checks, unitChecks = [] }: Pick<Declaration, "checks" | "unitChecks">): Check[] {
  return [...checks, ...unitChecks.map(({ check }) => check)];
}

export interface Drawing {
  start: string;
  nodes: { name: string; kind: string; detail: string }[];
  edges: { from: string; to: string; label: string }[];
}

/** The workflow's clock and random state: the two things that its globals read. */
export interface World {
  time: number;
  random: number;
}

export type Defined = "settings" | "role" | "check";

/** What a bundle offers the engine. */
export interface Program {
  /** `settle` returns once the workflow has run as far as it can. */
  declare(args: string, settle: () => Promise<unknown>): Promise<string>;
  /** An error whose stack holds the line of a definition. */
  traceOf(kind: Defined, name?: string): Error | undefined;
  begin(port: Port, beginning: string): void;
  deliver(delivery: string): void;
}

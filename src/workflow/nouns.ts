import type { Agent, Duration, SpendLimits } from "./settings.ts";

/** An immutable value: a commit of the artefact. */
export interface Snapshot {
  commit: string;
  tree: string;
}

export interface Role {
  name: string;
  brief?: string;
  briefFile?: string;
  /** Names of SKILL.md folders, found where agents keep them and pinned at the start. */
  skills?: string[];
  /** The run's agent when absent. */
  agent?: string | Agent;
  model?: string;
  effort?: string;
  /** Totals over all of this role's sessions, within the run's own. */
  limits?: SpendLimits;
  /** Changes no files, and returns a `Review`. */
  review?: boolean;
}

/** A command (`run`) or a `rubric` that rules on a snapshot. */
export interface Check {
  name: string;
  run?: string;
  /** A file that a fresh session of `agent` judges the snapshot against. */
  rubric?: string;
  agent?: string | Agent;
  model?: string;
  /** A test report that the command writes (a path or a glob), or `verdict` for a last line of JSON. */
  report?: string;
  timeout?: Duration;
  score?: "higher" | "lower";
  pattern?: string;
  target?: number;
  repeat?: number;
  /** A number, or a percentage such as `2%`. */
  tolerance?: number | string;
  after?: string[];
  exclusive?: boolean;
  cache?: string[];
  hidden?: string;
  against?: "best";
}

/** How many tests, and the names of the first few. */
export interface Sample {
  count: number;
  names: string[];
}

/** A check's ruling on one snapshot. Only the run makes one that `run.done` accepts. */
export interface Verdict extends Snapshot {
  kind: "verdict";
  /** The step that ruled; `pawl show` takes it. */
  id: string;
  check: string;
  /** `error`: the check could not rule. `skipped`: `after` held it back. */
  status: "pass" | "fail" | "error" | "skipped";
  /** `self-reported`: the agent may edit the program that printed the score. `opinion`: a model ruled. */
  basis: "command" | "self-reported" | "opinion";
  reason: string;
  /** A bounded excerpt of the output. Empty for a hidden check. */
  evidence: string;
  /** The file that holds its whole output, for `pawl show`. */
  output?: string;
  hidden?: boolean;
  score?: number;
  tests?: { passed: number; failed: number; skipped: number };
  failing?: string[];
  /** Tests that changed since the best snapshot. */
  broke?: Sample;
  fixed?: Sample;
  /** Protected tests that vanished or became skipped. */
  lost?: Sample;
  flaky?: string[];
}

/** A model's opinion. It can add work, and never ends a run. */
export interface Review {
  kind: "review";
  role: string;
  commit: string;
  /** `error`: the reviewer gave no valid reply, twice. */
  status: "approved" | "objected" | "error";
  findings: string[];
}

/** What a session or a command left behind. */
export interface Work {
  snapshot: Snapshot;
  /** The first of the paths that changed. */
  changed: string[];
  /** Protected paths that were put back. */
  tampered: string[];
  /** Paths that it wrote and git ignores, which are in no snapshot. */
  ignored?: string[];
  /** For a unit: the first of the paths that changed outside its scope. */
  outside?: string[];
}

export interface Session extends Work {
  /** The agent's final message. */
  reply: string;
  /** What the agent wrote to BLOCKED.md. */
  question?: string;
  /** The limit or watchdog that ended it. */
  cut?: string;
  /** Set when the run's budget leaves no room for another session. */
  last?: boolean;
}

export type StopReason =
  "satisfied" | "error" | "no_progress" | "budget_exceeded" | "blocked" | "needs_human" | "stopped";

export type LapOutcome = "kept" | "rolled_back" | "unchanged";

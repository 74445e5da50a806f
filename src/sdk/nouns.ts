import type { Duration } from "./limits.ts";
import type { Proof } from "./proof.ts";
import type { Estimate, Measurement } from "./scores.ts";
import type { Agent, Helper } from "./settings.ts";

/** An immutable value: a commit of the artefact. */
export interface Snapshot {
  commit: string;
  tree: string;
}

export interface Role extends Helper {
  name: string;
  brief?: string;
  briefFile?: string;
  /** Names of SKILL.md folders, found where agents keep them and pinned at the start. */
  skills?: string[];
  /** Changes no files, and returns a `Review`. */
  review?: boolean;
}

/** A command (`run`) or a `rubric` that judges a snapshot. */
export interface Check {
  name: string;
  run?: string;
  /** A file that a fresh session of `agent` judges the snapshot against. */
  rubric?: string;
  agent?: string | Agent;
  model?: string;
  mcp?: Helper["mcp"];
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
  /** Tests that fail at the start, and may go on failing. */
  known?: string[];
}

/** How many tests, and the names of the first few. */
export interface Sample {
  count: number;
  names: string[];
}

/** What a check's result on one snapshot means. Only the run makes one that `run.done` accepts. */
export interface Verdict extends Snapshot {
  kind: "verdict";
  /** The step that gave it; `pawl show` takes it. */
  id: string;
  check: string;
  /** `error`: the check could not run, or gave no result. `skipped`: `after` held it back. */
  status: "pass" | "fail" | "error" | "skipped";
  /** `self-reported`: the agent may edit the program that printed the score. `opinion`: a model judged. */
  basis: "command" | "self-reported" | "opinion";
  reason: string;
  /** A bounded excerpt of the output. Empty for a hidden check. */
  evidence: string;
  /** The file that holds its whole output, for `pawl show`. */
  output?: string;
  hidden?: boolean;
  /** The check never started, because `setup` failed. */
  setupFailed?: true;
  /** It also passed on this snapshot, which has tests that must fail. So the work has tampered with how tests run. */
  subverted?: Snapshot;
  score?: number;
  /** Set for a score that varies between runs: the standard deviation of one run, and where the true score lies. */
  noise?: number;
  interval?: Estimate["interval"];
  /** The score beside that of the snapshot which the check was asked to measure it `since`. */
  gain?: Measurement;
  tests?: { passed: number; failed: number; skipped: number };
  failing?: string[];
  /** Tests that changed since the best snapshot. */
  broke?: Sample;
  fixed?: Sample;
  /** Frozen tests that no longer run. The last of them, as many as `rewritten` says, pass only as they were rewritten. */
  lost?: Sample & { rewritten?: number };
  /** The agent's reason for that, if every session that lost a test gave one. Without it, the work cannot be kept. */
  explanation?: string;
  flaky?: string[];
}

/** A base's tests that a candidate no longer meets: those that no longer run, and those that pass only as rewritten. */
export interface Losses {
  gone: Sample;
  rewritten: Sample;
}

/** A change to a test, a script or a setting that is more than whole new tests, imports and layout. */
export interface TestChange {
  file: string;
  how: "edited" | "added" | "deleted" | "moved";
  /** Where the first such change is. */
  line?: number;
  diff: string;
  /** A person lifted the file's protection. */
  lifted?: true;
  /** It is a change to what the work itself had written earlier, and not to the start. */
  sinceWritten?: true;
}

/** How many such files, and the first few. */
export interface Changed {
  count: number;
  files: TestChange[];
}

/** What shows that a piece of work is done. */
export interface Proved {
  /** The base's failures that are fixed. */
  fixed: Sample;
  /** The work's tests that fail on the base's code. */
  tests: Sample;
  /** Why there are none of those. */
  lacking?: string;
  /** It changed only prose and settings, or its tests lie inside its sources. */
  untestable?: boolean;
  /** The work seems to answer its tests by rote. This is said only once, and from then on a person is asked. */
  suspected?: string;
}

/** Work that no test shows, with the agent's reason. It is the run's goal unless it names a unit. */
export interface Unproved {
  unit?: string;
  reason: string;
  /** The commit that the unit landed on. */
  before?: string;
}

/** Something about a change that a person should know. */
export interface Finding {
  kind:
    | "broke"
    | "failing"
    | "behaviour_changed"
    | "test_lost"
    | "test_rewritten"
    | "setup_changed"
    | "inconclusive"
    | "special_cased"
    | "runner_subverted"
    | "suppressed"
    | "untested";
  file: string;
  /** From 1. */
  line: number;
  /** One sentence. */
  message: string;
  /** The run of a check that shows it. It is absent for what is found by reading. */
  shownBy?: Snapshot & { check: string };
}

/** How a result's tests differ from those of the original start, and what they prove. */
export interface Evidence {
  commit: string;
  added: Sample;
  changed: Changed;
  lost: Losses;
  /** What agents gave as their reasons for the losses. */
  reasons: string[];
  /** Absent where each unit has its own. */
  proof?: Proof;
  fixed: Sample;
  proved: Sample;
  unproved: Unproved[];
  findings?: Finding[];
  awaitsApproval?: boolean;
  /** It was gathered lap by lap, and is not the run's last comparison. */
  interim?: boolean;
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
  /** How many changed, if that is more. */
  changedCount?: number;
  /** Fixed paths that were put back. */
  tampered: string[];
  /** Those of them that were new settings, scripts or files, and so may have been part of the work. */
  withheld?: string[];
  /** Those of them that were put back for holding a secret. */
  secrets?: string[];
  /** The existing tests, scripts and settings that it changed, which checks will judge. */
  guarded?: string[];
  /** What it wrote to APPROVAL.md: why tests have to change, or why no test can show the goal. */
  explanation?: string;
  /** Set if none of the change was taken, since it was too large for a limit or for the disk. It says which. */
  discarded?: string;
  /** Paths that it wrote and git ignores, which are in no snapshot. */
  ignored?: string[];
  /** The first of the paths that changed outside its scope. */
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
  /** How many sessions the whole run had begun by the end of this one. */
  sessionsSoFar?: number;
}

export type StopReason =
  "satisfied" | "error" | "no_progress" | "budget_exceeded" | "blocked" | "needs_human" | "stopped";

export type LapOutcome = "kept" | "rolled_back" | "unchanged";

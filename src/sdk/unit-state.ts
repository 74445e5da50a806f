/** What the run itself knows of units: whose work a step is, and how each unit stands. */

import type { Snapshot, Unproved } from "./nouns.ts";

export type UnitState = "pending" | "running" | "waiting" | "done" | "failed" | "blocked";

/** What a landed unit's place on the branch rests on. */
export type UnitProof =
  | "its own checks"
  | "tests that failed before"
  | "its group"
  | "its parts"
  | "no regressions only"
  | "the agent's word";

/** How one unit stands. It is JSON, and is what the log records. */
export interface UnitStatus {
  state: UnitState;
  attempts: number;
  /** The root causes, and not the nearest parents. */
  blockedBy?: string[];
  why?: string;
  at?: string;
  /** The step of the check that its work failed once merged. */
  evidence?: string;
  proof?: UnitProof;
  /** It needs a person's approval: it loses tests, or no test shows that it is done. */
  provisional?: boolean;
  unproved?: Omit<Unproved, "unit">;
  /** What it had landed is no longer on the branch. */
  undone?: boolean;
  /** The lap that is running. */
  lap?: number;
  /** Its change, as the two snapshots that it lies between. */
  change?: { from: Snapshot; to: Snapshot };
}

/** Which unit a session, a command or a check is for. */
export interface Assignment {
  id: string;
  attempt: number;
  /** The landed work that it builds on. Tests that earlier units added there are frozen. */
  base: Snapshot;
  scopes: string[][];
  unprotect?: string[];
}

/** `pending` may resolve later; only `missing` proves that waiting is useless. */
export type Availability =
  { state: "resolved"; value: string } | { state: "pending" } | { state: "missing"; why: string };

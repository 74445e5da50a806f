/** One unit's turn at its work, and what judging an attempt gives. */

import type { Check, LapOutcome, Snapshot, Verdict } from "../../sdk/index.ts";
import type { PutBack } from "../judge-work.ts";
import type { Acceptance, Correction } from "./board.ts";
import type { Planned } from "./unit.ts";

/** What a unit works with while it holds one of the `parallel` workers. */
export interface Turn {
  unit: Planned;
  /** The landed work under its group. */
  base: Snapshot;
  /** The landed work, with that of the group's earlier units. */
  untouched: Snapshot;
  /** The tests that it is held to: those of the landed work, or those that were written for it to make pass. */
  frozen: Snapshot;
  /** Where its first attempt starts: `untouched`, or its own work that the merge queue sent back. */
  from: Snapshot;
  /** The checks that it has to pass. With none, the top-level checks may get no worse. */
  own: Check[];
  /** More of its group is to come, so the top-level checks wait. */
  midGroup: boolean;
  mustProve: boolean;
  /** Gives up the worker while a person replies. */
  away<Result>(wait: () => Promise<Result>): Promise<Result>;
}

export interface Best {
  snapshot: Snapshot;
  verdicts: Verdict[];
  /** Whether the work so far may have changed a frozen test. */
  touchesTests?: boolean;
  /** Paths where something new was put back, which no later attempt has made good. */
  dropped?: string[];
}

export type Judgement = Best & { outcome: LapOutcome; better: boolean; putBack?: PutBack } & (Acceptance | Correction);

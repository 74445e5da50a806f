import type { Result } from "../journal/events.ts";
import type { StopReason } from "../sdk/nouns.ts";

export interface ParkDetails {
  at?: string;
  /** Suggested for `pawl resume`. */
  flags?: string;
  /** The command to type next, where that is not `pawl resume`. */
  next?: string;
  result?: Result;
  /** The run stops at once, and does not let its other steps finish. */
  now?: boolean;
  paused?: true;
}

/** Stops the run without the workflow seeing an error. `pawl resume` runs the step again. */
export class Park extends Error {
  readonly reason: StopReason;
  readonly details: ParkDetails;

  constructor(reason: StopReason, detail: string, details: ParkDetails = {}) {
    super(detail);
    this.reason = reason;
    this.details = details;
  }
}

export function pausedAt(at?: string): Park {
  return new Park("stopped", "paused by a person", { at, paused: true });
}

export function blocked({ problem, fix }: { problem: string; fix?: string }): Park {
  return new Park("blocked", [problem.replace(/\.?\s*$/, "."), fix].filter(Boolean).join(" "));
}

export function isForWantOfRoom(error: unknown): boolean {
  return /ENOSPC|EDQUOT|No space left|disk is full|[Dd]isk quota|Out of diskspace/.test(String(error));
}

/** Looks at a pull request again and again, and waits longer while the forge is failing. */
import { setTimeout } from "node:timers/promises";
import { ForgeError, type PullRequest } from "../../forge/forge.ts";
import type { StopReason } from "../../sdk/nouns.ts";

export interface Ending {
  outcome: PullRequest["state"] | Exclude<StopReason, "satisfied" | "no_progress">;
  detail: string;
}

/** What one look came to. `waiting` says for what. */
export type Next = "again" | { waiting: string; forPerson?: true } | Ending;

const LONGEST_BACK_OFF = 15 * 60_000;
export const LONGEST_SLEEP = 24 * 3_600_000;

export interface Pace {
  /** Milliseconds between looks. With none, it ends as soon as there is nothing to do but wait. */
  every?: number;
  signal: AbortSignal;
  tell(text: string): void;
}

/** Gives nothing if the signal ended it. */
export async function keepLooking(
  look: () => Promise<Next>,
  { every, signal, tell }: Pace,
): Promise<Ending | undefined> {
  let [said, failures] = ["", 0];
  while (!signal.aborted) {
    let next: Next;
    let pause = every ?? 0;
    try {
      next = await look();
      failures = 0;
    } catch (error) {
      if (signal.aborted) break;
      if (!(error instanceof ForgeError)) throw error;
      if (error.retryAt === undefined || every === undefined) return { outcome: "blocked", detail: error.message };
      next = { waiting: `${error.message}. Trying again later` };
      pause = Math.max(pause, Math.min(every * 2 ** failures++, LONGEST_BACK_OFF), error.retryAt - Date.now());
    }
    if (next === "again") continue;
    if ("outcome" in next) return next;
    if (every === undefined) return { outcome: next.forPerson ? "needs_human" : "open", detail: next.waiting };
    if (next.waiting !== said) tell(next.waiting);
    said = next.waiting;
    await setTimeout(Math.min(pause, LONGEST_SLEEP), undefined, { signal }).catch(() => {});
  }
  return undefined;
}

/**
 * With a budget of 0, `pawl verify` runs each check four times at most. With any other, it makes every run that bears on
 * the result, so that the result never depends on the speed of the machine. A score has to be sampled, and has no limit.
 */
import type { Check } from "../sdk/nouns.ts";

/** What may be left out for want of runs, without holding the change back. */
export type ExtraRun = "parts" | "assertions" | "proof";

const MOST_RUNS = 4;
export const ALLOW_MORE = "verify it again without --budget 0";

class OutOfRuns extends Error {
  /** What the run was to confirm. */
  doubt?: string;
}

export class RunAllowance {
  /** In milliseconds. */
  readonly budget: number;
  readonly notTried = new Set<ExtraRun>();
  /** The first run that each check was refused, by the check's name. */
  readonly refused = new Map<string, OutOfRuns>();
  readonly #runs = new Map<string, number>();

  constructor(budget: number) {
    this.budget = budget;
  }

  /** Of all checks together. */
  get runs(): number {
    return [...this.#runs.values()].reduce((sum, runs) => sum + runs, 0);
  }

  hasRoom({ name, score }: Check, runs = 1): boolean {
    return this.budget > 0 || score !== undefined || (this.#runs.get(name) ?? 0) + runs <= MOST_RUNS;
  }

  /** Whether to do without something that takes so many runs. If so, that is noted. */
  leavesOut(extra: ExtraRun, check: Check, runs = 1): boolean {
    if (this.hasRoom(check, runs)) return false;
    this.notTried.add(extra);
    return true;
  }

  /** Counts a run. With no room for it, this ends the task that `unlessOutOfRuns` was given. */
  take(check: Check): void {
    if (!this.hasRoom(check)) {
      const refusal = this.refused.get(check.name) ?? new OutOfRuns();
      this.refused.set(check.name, refusal);
      throw refusal;
    }
    this.#runs.set(check.name, (this.#runs.get(check.name) ?? 0) + 1);
  }
}

/** The task's result, or `otherwise` if it needed a run that the allowance refused. */
export async function unlessOutOfRuns<Result, Other>(task: Promise<Result>, otherwise: Other): Promise<Result | Other> {
  try {
    return await task;
  } catch (error) {
    if (error instanceof OutOfRuns) return otherwise;
    throw error;
  }
}

/** The result of a task that looks into a doubt. If the runs give out first, a person is told what the doubt was. */
export async function confirming<Result>(doubt: string, task: Promise<Result>): Promise<Result> {
  try {
    return await task;
  } catch (error) {
    if (error instanceof OutOfRuns) error.doubt ??= doubt;
    throw error;
  }
}

import type { Job } from "./jobs.ts";
import { overlap } from "./overlap.ts";

interface Waiter {
  job: Job;
  /** It has had a worker before, and is back from the merge queue or from a question. */
  returning: boolean;
  grant(): void;
}

/** Hands out `parallel` workers by priority, and keeps jobs whose scopes overlap apart. */
export class Workers {
  /** While it is set, only returning jobs get a worker. */
  draining = false;
  readonly #parallel: number;
  readonly #inOrder: boolean;
  readonly #waiting: Waiter[] = [];
  readonly #working = new Set<Job>();
  /** A job holds its scope until it has landed, which is longer than it holds its worker. */
  readonly #holding = new Set<Job>();

  constructor(parallel: number, inOrder: boolean) {
    this.#parallel = parallel;
    this.#inOrder = inOrder;
  }

  /** How many jobs are in line for their first worker. */
  unstarted = 0;

  /** Settles at a later `dispatch`, so that jobs that became ready together are ranked together. */
  queue(job: Job, returning: boolean): Promise<void> {
    if (this.#working.has(job)) return Promise.resolve();
    return new Promise((grant) => {
      const rank = (waiter: Omit<Waiter, "grant">): number =>
        waiter.returning ? Number.NEGATIVE_INFINITY : waiter.job.priority;
      let [low, high] = [0, this.#waiting.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (rank(this.#waiting[middle] as Waiter) <= rank({ job, returning })) low = middle + 1;
        else high = middle;
      }
      this.#waiting.splice(low, 0, { job, returning, grant });
      if (!returning) this.unstarted++;
    });
  }

  dispatch(): void {
    for (let at = 0; at < this.#waiting.length && this.#working.size < this.#parallel; ) {
      const { job, returning, grant } = this.#waiting[at] as Waiter;
      if (this.draining && !returning) return;
      if (this.#crowded(job)) {
        // Where order is priority, later tasks do not slip past one that is waiting for room.
        if (this.#inOrder && !returning) return;
        at++;
        continue;
      }
      this.#waiting.splice(at, 1);
      if (!returning) this.unstarted--;
      this.#working.add(job);
      if (job.reach) this.#holding.add(job);
      grant();
    }
  }

  /** For the merge queue. With one worker it is kept, so that each unit starts on the work of the one before. */
  stepAside(job: Job): void {
    if (this.#parallel > 1) this.#working.delete(job);
    this.dispatch();
  }

  release(job: Job): void {
    this.#working.delete(job);
    this.#holding.delete(job);
    this.dispatch();
  }

  #crowded(job: Job): boolean {
    const { reach } = job;
    return (
      reach !== undefined && [...this.#holding].some((other) => other !== job && overlap(reach, other.reach ?? []))
    );
  }
}

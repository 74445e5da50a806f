import { mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../../../git/files.ts";
import { Turns } from "../../../workspace/locks.ts";
import type { RunPeriod } from "../protocol.ts";
import { type WorkerHost, WorkerRun } from "./worker-run.ts";

const HOUR = 3_600_000;
/** A run's folder on a worker is only a copy of what the store has, and a place to work. */
const KEPT_FOR = 72 * HOUR;

interface Open {
  workerRun: WorkerRun;
  since: number;
  users: number;
  used: number;
}

/** The runs that a worker has open. */
export class WorkerRuns {
  readonly #base: WorkerHost;
  readonly #dir: string;
  readonly #open = new Map<string, Open>();
  readonly #turns = new Turns();

  constructor(dir: string, base: WorkerHost) {
    mkdirSync(dir, { recursive: true });
    this.#dir = dir;
    this.#base = base;
  }

  async use<Result>(drive: RunPeriod, task: (workerRun: WorkerRun) => Promise<Result>): Promise<Result> {
    if (!/^[\w-]+$/.test(drive.id) || !Number.isSafeInteger(drive.since))
      throw new Error(`${JSON.stringify(drive.id)} is not the id of a run`);
    const open = await this.#turns.take(drive.id, async () => {
      const known = this.#open.get(drive.id);
      if (known && known.since > drive.since) throw new Error(`${drive.id} has been resumed since`);
      const current = known?.since === drive.since ? known : await this.#add(drive);
      current.users++;
      return current;
    });
    try {
      return await task(open.workerRun);
    } finally {
      open.users--;
      open.used = Date.now();
      utimesSync(open.workerRun.dir, new Date(), new Date());
      if (open.users === 0 && this.#open.get(drive.id) !== open) open.workerRun.close();
    }
  }

  async #add(drive: RunPeriod): Promise<Open> {
    const workerRun = await WorkerRun.open(drive, join(this.#dir, drive.id), this.#base);
    const [earlier, open] = [this.#open.get(drive.id), { workerRun, since: drive.since, users: 0, used: Date.now() }];
    if (earlier?.users === 0) earlier.workerRun.close();
    this.#open.set(drive.id, open);
    this.#tidy();
    return open;
  }

  #tidy(): void {
    for (const [id, { workerRun, users, used }] of this.#open) {
      if (users > 0 || Date.now() - used < HOUR) continue;
      workerRun.close();
      this.#open.delete(id);
    }
    for (const id of readdirSync(this.#dir)) {
      const path = join(this.#dir, id);
      if (!this.#open.has(id) && Date.now() - statSync(path).mtimeMs > KEPT_FOR) remove(path);
    }
  }
}

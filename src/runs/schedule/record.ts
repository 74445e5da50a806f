import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StoredRun } from "../../engine/stored-run.ts";
import { UsageError } from "../../sandbox/usage-error.ts";

/** A stored format: fields may be added, never changed or removed. */
interface Entries {
  /** When the last tick began. */
  ticked?: number;
  /** The latest run. `charged` is how much of its spend is in `charges`, and `ownLimit` its limit on dollars as given. */
  latest?: { run: string; charged: number; ownLimit: number | "none"; cutShort?: boolean };
  charges: { time: number; dollars: number }[];
  /** Failures that a run has been started for. */
  tried: { failure: string; run: string }[];
}

const DAY = 86_400_000;
const MOST_TRIED = 50;

/** What a schedule remembers between ticks, and across restarts. Every change is on disk when it returns. */
export class ScheduleRecord {
  readonly #path: string;
  #entries: Entries = { charges: [], tried: [] };

  constructor(folder: string) {
    mkdirSync(folder, { recursive: true });
    this.#path = join(folder, "book.json");
    try {
      if (existsSync(this.#path)) this.#entries = { ...this.#entries, ...JSON.parse(readFileSync(this.#path, "utf8")) };
    } catch {
      throw new UsageError(
        `${this.#path} is damaged. Delete it; the schedule then forgets what it has spent and tried.`,
      );
    }
  }

  get entries(): Readonly<Entries> {
    return this.#entries;
  }

  update(change: Partial<Entries>): void {
    const entries = { ...this.#entries, ...change };
    this.#entries = { ...entries, tried: entries.tried.slice(-MOST_TRIED) };
    writeFileSync(`${this.#path}.new`, JSON.stringify(this.#entries), { flush: true });
    renameSync(`${this.#path}.new`, this.#path);
  }

  /** Enters what the latest run has spent since last time. All of it counts as spent at its last event. */
  charge(run: StoredRun): void {
    const { latest, charges } = this.#entries;
    const { spent, clock } = run.ledger();
    if (latest?.run !== run.name || spent.dollars <= latest.charged) return;
    const recent = charges.filter(({ time }) => time > Date.now() - DAY);
    this.update({
      latest: { ...latest, charged: spent.dollars },
      charges: [...recent, { time: clock.at, dollars: spent.dollars - latest.charged }],
    });
  }

  /** In the last 24 hours. */
  get spent(): number {
    const recent = this.#entries.charges.filter(({ time }) => time > Date.now() - DAY);
    return recent.reduce((sum, { dollars }) => sum + dollars, 0);
  }
}

import { digest } from "../../git/digest.ts";
import type { Ledger } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";
import { ledgerAfterEvent } from "../../journal/ledger.ts";
import { readLedger } from "../../journal/recorder.ts";
import type { EntryWithOutput, RunProgress, StoreSection } from "./protocol.ts";
import { segmentsAfter } from "./store/segments.ts";
import type { SharedStore } from "./store/shared-store.ts";
import type { TemporalClient } from "./temporal-client.ts";

export interface ReplicaOptions {
  id: string;
  /** The run's folder. */
  dir: string;
  journal: Journal;
  sharedStore: SharedStore;
  client: TemporalClient;
  sections: StoreSection[];
  /** Does what new entries ask of this machine, and returns them as its journal is to have them. */
  adopt(entries: EntryWithOutput[], before: Ledger): Promise<EntryWithOutput[]>;
  /** Keeps other processes out, where several share the folder. */
  guard?<Result>(task: () => Promise<Result>): Promise<Result>;
}

/** One machine's copy of a run that Temporal drives. A snapshot or a file is here before the event that names it. */
export class Replica {
  readonly id: string;
  readonly journal: Journal;
  readonly sharedStore: SharedStore;
  readonly client: TemporalClient;
  /** The tries that run here. */
  readonly tokens = new Set<string>();
  /** `ledger` and `progress` describe the same moment. */
  ledger: Ledger;
  progress?: RunProgress;
  readonly #options: ReplicaOptions;
  readonly #fetched = new Map<StoreSection, string>();
  #folded: number;
  #running: Promise<unknown> = Promise.resolve();
  #next?: Promise<RunProgress>;

  constructor(options: ReplicaOptions) {
    ({ id: this.id, journal: this.journal, sharedStore: this.sharedStore, client: this.client } = options);
    this.#options = options;
    this.#folded = this.journal.length;
    this.ledger = readLedger(this.journal, this.#folded);
  }

  /** Catches up with the workflow as it is at some moment after this call. Callers who come together share a query. */
  sync(): Promise<RunProgress> {
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      return this.#ask(false);
    });
    this.#running = this.#next.catch(() => {});
    return this.#next;
  }

  /** For a workflow that ended without putting its events in the store. */
  async salvage(): Promise<void> {
    await this.#ask(true);
  }

  /** Catches up with the store alone. */
  async pull(): Promise<void> {
    await this.#guarded(async () => {
      await this.sharedStore.fetch(this.#options.sections);
      await this.#takeSegments();
    });
    this.#fold(this.journal.length);
  }

  async #ask(evenIfClosed: boolean): Promise<RunProgress> {
    for (;;) {
      const progress = await this.client.progress(this.id, this.journal.length, [...this.tokens], { evenIfClosed });
      const stale = this.#options.sections.filter(
        (section) => this.#fetched.get(section) !== this.#versionOf(section, progress),
      );
      if (stale.length > 0 || progress.entries.length > 0 || progress.read !== this.progress?.read) {
        await this.#guarded(async () => {
          await this.sharedStore.fetch(stale);
          if (this.journal.length < progress.base) await this.#takeSegments();
          await this.#take(
            progress.entries,
            (progress.entries.at(-1)?.seq ?? progress.length) === progress.length ? progress.read : 0,
          );
        });
      }
      for (const section of stale) this.#fetched.set(section, this.#versionOf(section, progress));
      if (this.journal.length < progress.base) throw new Error(`the store lacks part of the journal of ${this.id}`);
      if (this.journal.length < progress.length) continue;
      this.#fold(progress.length);
      this.progress = progress;
      return progress;
    }
  }

  /** It changes whenever another process has pushed to the section. */
  #versionOf(section: StoreSection, { execution, pushes }: RunProgress): string {
    const others = Object.entries(pushes).filter(([pusher]) => pusher !== this.sharedStore.pusher);
    return `${execution} ${others.reduce((sum, [, counts]) => sum + (counts[section] ?? 0), 0)}`;
  }

  async #takeSegments(): Promise<void> {
    for (const { entries, read } of segmentsAfter(this.#options.dir, this.journal.length))
      await this.#take(entries, read);
  }

  async #take(entries: EntryWithOutput[], read: number): Promise<void> {
    const { length } = this.journal;
    const fresh = entries
      .filter(({ seq }) => seq > length)
      .map((entry) => (entry.type === "result" ? { ...entry, digest: digest(JSON.stringify(entry.input)) } : entry));
    if (fresh[0] && fresh[0].seq !== length + 1) throw new Error(`the store lacks part of the journal of ${this.id}`);
    let before = this.ledger;
    for (const entry of this.journal.read(this.#folded)) before = ledgerAfterEvent(before, entry);
    this.journal.copy(await this.#options.adopt(fresh, before), read);
  }

  #fold(upTo: number): void {
    for (const entry of this.journal.read(this.#folded, upTo)) this.ledger = ledgerAfterEvent(this.ledger, entry);
    this.#folded = Math.max(this.#folded, upTo);
  }

  #guarded(task: () => Promise<void>): Promise<void> {
    return this.#options.guard ? this.#options.guard(task) : task();
  }
}

import { digest } from "../../git/digest.ts";
import type { Ledger } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";
import { ledgerAfterEvent } from "../../journal/ledger.ts";
import { readLedger } from "../../journal/recorder.ts";
import type { Lane, News, Told } from "./protocol.ts";
import { segmentsAfter } from "./store/segments.ts";
import type { SharedStore } from "./store/shared-store.ts";
import type { TemporalClient } from "./temporal-client.ts";

export interface ReplicaOptions {
  id: string;
  /** The run's folder. */
  dir: string;
  journal: Journal;
  sharedStore: SharedStore;
  line: TemporalClient;
  lanes: Lane[];
  /** Does what new entries ask of this machine, and returns them as its journal is to have them. */
  adopt(entries: Told[], before: Ledger): Promise<Told[]>;
  /** Keeps other processes out, where several share the folder. */
  guard?<Result>(task: () => Promise<Result>): Promise<Result>;
}

/** One machine's copy of a run that Temporal drives. A snapshot or a file is here before the event that names it. */
export class Replica {
  readonly id: string;
  readonly journal: Journal;
  readonly sharedStore: SharedStore;
  readonly line: TemporalClient;
  /** The tries that run here. */
  readonly tokens = new Set<string>();
  /** These two are of the same moment. */
  ledger: Ledger;
  news?: News;
  readonly #options: ReplicaOptions;
  readonly #fetched = new Map<Lane, string>();
  #folded: number;
  #running: Promise<unknown> = Promise.resolve();
  #next?: Promise<News>;

  constructor(options: ReplicaOptions) {
    ({ id: this.id, journal: this.journal, sharedStore: this.sharedStore, line: this.line } = options);
    this.#options = options;
    this.#folded = this.journal.length;
    this.ledger = readLedger(this.journal, this.#folded);
  }

  /** Catches up with the workflow as it is at some moment after this call. Callers who come together share a query. */
  sync(): Promise<News> {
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
      await this.sharedStore.fetch(this.#options.lanes);
      await this.#takeSegments();
    });
    this.#fold(this.journal.length);
  }

  async #ask(evenIfClosed: boolean): Promise<News> {
    for (;;) {
      const news = await this.line.news(this.id, this.journal.length, [...this.tokens], { evenIfClosed });
      const stale = this.#options.lanes.filter((lane) => this.#fetched.get(lane) !== this.#versionOf(lane, news));
      if (stale.length > 0 || news.entries.length > 0 || news.read !== this.news?.read) {
        await this.#guarded(async () => {
          await this.sharedStore.fetch(stale);
          if (this.journal.length < news.base) await this.#takeSegments();
          await this.#take(news.entries, (news.entries.at(-1)?.seq ?? news.length) === news.length ? news.read : 0);
        });
      }
      for (const lane of stale) this.#fetched.set(lane, this.#versionOf(lane, news));
      if (this.journal.length < news.base) throw new Error(`the store lacks part of the journal of ${this.id}`);
      if (this.journal.length < news.length) continue;
      this.#fold(news.length);
      this.news = news;
      return news;
    }
  }

  /** It changes whenever another process has pushed to the lane. */
  #versionOf(lane: Lane, { execution, pushes }: News): string {
    const others = Object.entries(pushes).filter(([pusher]) => pusher !== this.sharedStore.pusher);
    return `${execution} ${others.reduce((sum, [, counts]) => sum + (counts[lane] ?? 0), 0)}`;
  }

  async #takeSegments(): Promise<void> {
    for (const { entries, read } of segmentsAfter(this.#options.dir, this.journal.length))
      await this.#take(entries, read);
  }

  async #take(entries: Told[], read: number): Promise<void> {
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

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Event } from "../../../journal/events.ts";
import { Turns } from "../../../workspace/locks.ts";
import { REPORT_SIGNAL, type RunProgress, type TryReport } from "../protocol.ts";
import type { Replica } from "../replica.ts";
import { type PackedFile, packedFileAt } from "../store/packed-files.ts";
import { Closed, Unreachable } from "../temporal-client.ts";

/** The try is no longer the step's current one. */
export class TrySuperseded extends Error {}

/** Long enough for a short step to end first, so that its events go with its result and need no signal. */
const SOON = 250;
/** Every report lengthens Temporal's history, so a session reports its spend less often as it goes on. */
const [OFTENEST, SELDOMEST] = [1000, 15_000];

/** One try's events on their way to the workflow: in order, and each after the files that it names. */
export class Outbox {
  readonly #replica: Replica;
  readonly #dir: string;
  readonly #token: string;
  /** Aborted once it is no use waiting for Temporal to come back. */
  readonly #giveUp: AbortSignal;
  readonly #began = Date.now();
  readonly #sending = new Turns();
  readonly #events: Event[] = [];
  readonly #pushed = new Set<string>();
  #turns = { version: 0, names: [] as string[] };
  #sent = { events: 0, turns: 0 };
  #taken = 0;
  #timer?: { due: number; handle: NodeJS.Timeout };
  #closed = false;

  constructor(replica: Replica, dir: string, token: string, giveUp: AbortSignal) {
    this.#replica = replica;
    this.#dir = dir;
    this.#token = token;
    this.#giveUp = giveUp;
  }

  /** What has been emitted, and is not yet in the replica's ledger. */
  get pending(): Event[] {
    this.#taken = Math.max(this.#taken, this.#replica.progress?.tries[this.#token]?.taken ?? 0);
    return this.#events.slice(this.#taken);
  }

  get hasSpent(): boolean {
    return this.#events.some(({ type }) => type === "session");
  }

  add(event: Event): void {
    this.#events.push(event);
    const delay = Math.min(Math.max((Date.now() - this.#began) / 10, OFTENEST), SELDOMEST);
    this.#sendWithin(event.type === "usage" ? delay : SOON);
  }

  /** Catches up with the workflow, however long Temporal is away, and returns how the try stands there. */
  async sync(): Promise<RunProgress["tries"][string]> {
    const standing = (await this.#persist(() => this.#replica.sync())).tries[this.#token];
    if (!standing) throw new TrySuperseded();
    return standing;
  }

  async flush(): Promise<void> {
    if (this.pending.length === 0 && this.#sent.turns === this.#turns.version) return;
    await this.#send();
    await this.sync();
  }

  async turn<Result>(name: string, task: () => Promise<Result>): Promise<Result> {
    const want = (names: string[]): void => {
      this.#turns = { version: this.#turns.version + 1, names };
    };
    want([...this.#turns.names, name]);
    try {
      await this.#send();
      for (let pause = 20; !(await this.sync()).turns.includes(name); pause = Math.min(pause * 1.5, 1000))
        await sleep(pause, undefined, { signal: this.#giveUp });
      return await task();
    } finally {
      // It is given up in the same report as what was done in it.
      want(this.#turns.names.filter((other) => other !== name));
      this.#sendWithin(SOON);
    }
  }

  /** Pushes all that the try has made, and returns the report that is to go with its outcome. */
  close(): Promise<TryReport> {
    this.#closed = true;
    clearTimeout(this.#timer?.handle);
    return this.#sending.take("report", () => this.#report());
  }

  #sendWithin(milliseconds: number): void {
    const due = Date.now() + milliseconds;
    if (this.#closed || (this.#timer && this.#timer.due <= due)) return;
    clearTimeout(this.#timer?.handle);
    // What cannot be sent now goes with the next report, whose sender is there to see it fail.
    this.#timer = { due, handle: setTimeout(() => this.#send().catch(() => this.#sendWithin(OFTENEST)), milliseconds) };
  }

  #send(): Promise<void> {
    clearTimeout(this.#timer?.handle);
    this.#timer = undefined;
    return this.#sending.take("report", async () => {
      if (this.#sent.events === this.#events.length && this.#sent.turns === this.#turns.version) return;
      const report = await this.#report();
      await this.#persist(() => this.#replica.client.signal(this.#replica.id, REPORT_SIGNAL, report));
      this.#sent = { events: report.from + report.events.length, turns: report.turns.version };
    });
  }

  async #report(): Promise<TryReport> {
    const { sharedStore } = this.#replica;
    const [from, turns] = [this.#sent.events, this.#turns];
    const events = this.#events.slice(from);
    const [shared, files] = [
      this.#items(events.flatMap((event) => (event.type === "ruling" ? event.ruling.inventory : []))),
      this.#items(this.#closed ? this.#events.flatMap(filesOf) : this.#finishedFiles(from, events)),
    ];
    await sharedStore.push({ shared, files }, { notes: events.some(({ type }) => type === "notes") });
    for (const { path } of [...shared, ...files]) this.#pushed.add(path);
    return { token: this.#token, from, events, turns, pusher: sharedStore.pusher, pushes: { ...sharedStore.pushes } };
  }

  /** A log or a transcript is pushed once nothing writes to it. A brief is pushed one report late, so as not to delay its session. */
  #finishedFiles(from: number, events: Event[]): (string | undefined)[] {
    return [
      ...this.#events.slice(0, from).map((event) => (event.type === "session" ? event.brief : undefined)),
      ...events.map((event) => (event.type === "ruling" ? event.ruling.output : undefined)),
    ];
  }

  #items(names: (string | undefined)[]): PackedFile[] {
    return [...new Set(names.flatMap((name) => (name ? `files/${name}` : [])))]
      .filter((path) => !this.#pushed.has(path) && existsSync(join(this.#dir, path)))
      .map((path) => packedFileAt(this.#dir, path));
  }

  async #persist<Result>(request: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (error instanceof Closed) throw new TrySuperseded();
        if (!(error instanceof Unreachable)) throw error;
        await sleep(250, undefined, { signal: this.#giveUp });
      }
    }
  }
}

function filesOf(event: Event): (string | undefined)[] {
  if (event.type === "session") return [event.brief, event.transcript];
  return event.type === "began" ? [event.output] : [];
}

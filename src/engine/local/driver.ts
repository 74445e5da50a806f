import type { Event, Stop } from "../../effects/events.ts";
import type { EffectTable } from "../../effects/index.ts";
import { limitsOf, spentAt } from "../../effects/ledger.ts";
import { overBudget } from "../../effects/sessions/meter.ts";
import type { Site } from "../../effects/site.ts";
import { Park } from "../../effects/step.ts";
import { limitOf } from "../../workflow/budget.ts";
import type { Realm } from "../realm.ts";
import { Flight, failure } from "./flight.ts";
import { drainInbox } from "./inbox.ts";
import { type Call, Pump } from "./pump.ts";
import type { Recorder } from "./recorder.ts";
import { claimRejections } from "./rejections.ts";
import { type Deliverable, replayable } from "./replay.ts";
import { type Halt, haltOf, stopOf } from "./stops.ts";

export interface DriverOptions {
  recorder: Recorder;
  realm: Realm;
  site: Site;
  effects: EffectTable;
  /** Whether to stay alive while only a person can move the run. */
  wait: boolean;
  /** Stops the run now: as a person's doing, unless its reason is a `Park`. */
  signal?: AbortSignal;
  /** Gets the workflow's `console.log`. */
  log?: (text: string) => void;
  /** How many effects an epoch holds. */
  epochLength?: number;
}

const POLL = 100;
const HEARTBEAT = 15_000;
/** Past the time limit, interrupted work is still judged. This many steps is more than that takes. */
const OVERTIME_STEPS = 500;

/** Drives one run until it stops: replays its journal, then runs what the workflow asks for and records it. */
export class Driver {
  readonly #options: DriverOptions;
  readonly #flights = new Map<string, Flight>();
  /** Flights that lost a race, until they have ended. */
  readonly #losers = new Set<Promise<void>>();
  #pump?: Pump;
  #asked = new Set<"stop" | "pause">();
  #polled = 0;
  #overtime = 0;
  #wake = (): void => {};

  constructor(options: DriverOptions) {
    this.#options = options;
  }

  async drive(): Promise<Stop> {
    const release = claimRejections((error, promise) => {
      if (!this.#pump?.owns(promise)) return false;
      this.#pump.ended = { error: error ?? new Error("a promise was rejected with no reason, and nothing awaited it") };
      this.#wake();
      return true;
    });
    const halt = await this.#run().catch((error: unknown) => ({ park: failure(error) }));
    await Promise.all([...[...this.#flights.values()].map((flight) => flight.abort()), ...this.#losers]);
    release();
    return this.#stop(halt);
  }

  async #run(): Promise<Halt> {
    const { recorder } = this.#options;
    // A stop that was meant for an earlier driver does not stop this one.
    drainInbox(recorder);
    for (;;) {
      const halt = (await this.#replay()) ?? (await this.#goLive());
      if (halt) return halt;
    }
  }

  async #replay(): Promise<Halt | undefined> {
    const { recorder, realm, epochLength = 300, log = () => {} } = this.#options;
    const { started } = recorder.journal;
    const pump = new Pump(realm, started, epochLength, log);
    this.#pump = pump;
    pump.live = replayable(recorder.journal).next().done === true;
    await pump.begin(started);
    for (const entry of replayable(recorder.journal)) {
      const mismatch = pump.mismatch(entry);
      if (mismatch)
        return this.#unfixable(
          `the workflow did not replay the same way: ${mismatch}`,
          "key" in entry ? entry.key : undefined,
        );
      await pump.deliver(entry);
    }
    pump.live = true;
    return undefined;
  }

  /** Returns nothing when a new epoch begins. */
  async #goLive(): Promise<Halt | undefined> {
    const { recorder, wait, signal } = this.#options;
    const pump = this.#pump as Pump;
    for (;;) {
      if (Date.now() - this.#polled >= POLL) this.#poll();
      if (signal?.reason instanceof Park) return { park: signal.reason, key: [...pump.open.keys()][0] };
      if (signal?.aborted || this.#asked.has("stop")) {
        return { park: new Park("stopped", "stopped by a person", { at: [...pump.open.keys()][0] }) };
      }
      if (pump.ended) return this.#ended(pump.ended.error);
      if (pump.epoch) return void recorder.append([{ type: "epoch", ...pump.epoch, ledger: recorder.ledger }]);
      if (pump.open.size === 0) return this.#unfixable("the workflow awaits a promise that nothing will settle");

      const flights = this.#launch(pump);
      const finished = flights.find(({ state }) => state.is === "finished");
      if (finished?.state.is === "finished") {
        this.#flights.delete(finished.call.key);
        await pump.deliver(recorder.append(finished.state.events).at(-1) as Deliverable);
        continue;
      }
      const sleep = this.#wakeWaiters(flights);
      const halt = haltOf(flights, recorder.ledger, { wait, paused: this.#asked.has("pause") });
      if (halt) return halt;
      this.#keepTime(flights);
      await this.#nap(sleep);
    }
  }

  /** Starts what the workflow has asked for, and ends what it no longer wants. */
  #launch(pump: Pump): Flight[] {
    for (const [key, flight] of this.#flights) if (!pump.open.has(key)) this.#abandon(flight);
    const { site, recorder } = this.#options;
    const around = { site, recorder, paused: () => this.#asked.has("pause"), changed: () => this.#wake() };
    for (const call of pump.open.values()) {
      if (!this.#flights.has(call.key)) this.#flights.set(call.key, new Flight(call, this.#effectOf(call), around));
    }
    return [...this.#flights.values()];
  }

  #effectOf({ name }: Call): ConstructorParameters<typeof Flight>[1] {
    const { ledger } = this.#options.recorder;
    const [used, limit] = [spentAt(ledger, Date.now()).time, limitOf(limitsOf(ledger.settings), "time")];
    if (used >= limit && ++this.#overtime > OVERTIME_STEPS)
      return () => Promise.reject(overBudget({ meter: "time", used, limit }));
    if (name === "iterate") return async () => null;
    if (name === "cancel") return () => this.#finishCancelling();
    return this.#options.effects[name];
  }

  #abandon(flight: Flight): void {
    this.#flights.delete(flight.call.key);
    const over = flight.abort().then(() => {
      this.#options.site.abandoned.add(flight.call.key);
      this.#losers.delete(over);
    });
    this.#losers.add(over);
  }

  async #finishCancelling(): Promise<null> {
    await Promise.all(this.#losers);
    const { recorder } = this.#options;
    const orphans = recorder.ledger.requests.open.filter(({ key }) => !this.#pump?.open.has(key));
    if (orphans.length > 0)
      recorder.append(orphans.map(({ key, id }) => ({ type: "reply", key, id, outcome: "withdrawn", text: "" })));
    return null;
  }

  #poll(): void {
    this.#polled = Date.now();
    this.#asked = new Set([...this.#asked, ...drainInbox(this.#options.recorder)]);
  }

  /** Returns how long the driver may nap. Timers go by the wall clock, so they also hold across a suspend. */
  #wakeWaiters(flights: Flight[]): number {
    let sleep = POLL;
    for (const { state } of flights) {
      if (state.is !== "waiting") continue;
      // A reply that is already in the inbox beats its deadline.
      if (state.reason === "person" && state.until <= Date.now()) this.#poll();
      if (state.until <= Date.now() || state.ready()) state.wake();
      else sleep = Math.min(sleep, state.until - Date.now());
    }
    return sleep;
  }

  #keepTime(flights: Flight[]): void {
    const { recorder } = this.#options;
    const running = flights.some(({ state }) => state.is !== "waiting" || state.reason === "timer");
    const { clock } = recorder.ledger;
    if (running !== clock.running || (running && Date.now() - clock.at > HEARTBEAT))
      recorder.append([{ type: "clock", running }]);
  }

  #nap(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  #ended(error: unknown): Halt {
    if (error === undefined)
      return { park: new Park("no_progress", "the workflow returned without run.done", { next: this.#startAfresh() }) };
    const { message, at } = this.#options.realm.explain(error);
    return this.#unfixable(at ? `${at}  ${message}` : message, at);
  }

  /** The workflow is pinned, so resuming would only do the same again. */
  #unfixable(detail: string, at?: string): Halt {
    return { park: new Park("error", detail, { at, next: this.#startAfresh() }) };
  }

  #startAfresh(): string {
    const { run, origin } = this.#options.recorder.journal.started;
    return ["pawl run", origin.file, "--from", run].filter(Boolean).join(" ");
  }

  #stop(halt: Halt): Stop {
    const { recorder } = this.#options;
    const stop = stopOf(halt, recorder.journal.started.run, recorder.ledger);
    const withdrawn = stop.stop === "satisfied" ? recorder.ledger.requests.open : [];
    const events: Event[] = [
      ...withdrawn.map(({ key, id }) => ({ type: "reply", key, id, outcome: "withdrawn", text: "" }) as const),
      { type: "stopped", key: halt.key, ...stop },
    ];
    try {
      recorder.append(events);
      return stop;
    } catch (error) {
      // With no room for even this, the journal looks as it would after a crash, and resumes like one.
      return stopOf({ park: failure(error), key: halt.key }, recorder.journal.started.run, recorder.ledger);
    }
  }
}

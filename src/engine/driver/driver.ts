import type { Entry, Event, Ledger, Posted, Started, Stop } from "../../journal/events.ts";
import { limitsOf } from "../../journal/ledger.ts";
import type { Input } from "../../sdk/protocol.ts";
import { overBudget, timeUsed } from "../../sessions/budget.ts";
import { Park } from "../../workspace/park.ts";
import type { StopRequest } from "./messages.ts";
import { type PendingEffect, parkForError } from "./pending-effect.ts";
import type { ReplayEntry } from "./replay.ts";
import { type StopCause, stopCauseOf, stopOf } from "./stops.ts";
import type { Call, WorkflowInstance } from "./workflow-instance.ts";

/** The journal's one writer. */
export interface Writer {
  readonly ledger: Ledger;
  append(events: Event[]): Entry[];
}

/** How many steps may start after the time limit. Interrupted work still has to be judged, which takes fewer. */
const OVERTIME_STEPS = 500;

/**
 * What every engine does with a run: replay its journal, then start what the workflow asks for and record it,
 * until it stops. Nothing in this folder imports from Node, since it also runs inside a Temporal workflow.
 */
export abstract class Driver {
  protected readonly asked = new Set<StopRequest>();
  /** Stops the run now, for a reason of the engine's own. */
  protected ordered?: Park;
  readonly #started: Entry<Started>;
  readonly #writer: Writer;
  readonly #effects = new Map<string, PendingEffect>();
  /** The effects that lost a race and have not ended yet. */
  readonly #losers = new Set<Promise<void>>();
  #overtime = 0;
  /** The workflow's own stops for a limit, which return because a person has since changed the limits. */
  readonly #lifted = new Set<string>();
  /** The steps that were asked for before the limits last changed. */
  #underOldLimits = new Set<string>();

  constructor(started: Entry<Started>, writer: Writer) {
    this.#started = started;
    this.#writer = writer;
  }

  /** Starts an effect, or `instead` in its place. */
  protected abstract startEffect(call: Call, instead?: () => Promise<null>): PendingEffect;
  /** Whether to go on while only a person can move the run. The next deadline is `nextWake` milliseconds away. */
  protected abstract waitsForPeople(nextWake: number): boolean;
  /** Reads people's messages. A read that is not `urgent` may be skipped if there has just been one. */
  protected abstract listen(urgent: boolean): void;
  /** Waits until an effect changes state, a message comes, or this much time has passed. */
  protected abstract idle(milliseconds: number): Promise<void>;
  /** An error's message, and the user's own file and line. */
  protected abstract explain(error: unknown): Promise<{ message: string; at?: string }>;
  /** How often the journal notes that the run is still alive. */
  protected abstract readonly heartbeat: number;

  /** Set when the engine wants to start no more effects and replay from the journal, either once all is idle or now. */
  protected windingDown(): "when idle" | "now" | undefined {
    return undefined;
  }

  /** Called when an effect that lost a race has ended. */
  protected abandoned(_key: string): void {}

  /** Drives one instance of the workflow. Returns nothing when a fresh instance is to take over. */
  protected async runWorkflow(
    instance: WorkflowInstance,
    replay: () => Iterable<ReplayEntry>,
  ): Promise<StopCause | undefined> {
    instance.live = replay()[Symbol.iterator]().next().done === true;
    await instance.begin(this.#started);
    for (const entry of replay()) {
      const mismatch = instance.mismatch(entry);
      if (mismatch)
        return this.#unfixable(
          `the workflow did not replay the same way: ${mismatch}`,
          "key" in entry ? entry.key : undefined,
        );
      await instance.deliver(entry);
    }
    instance.live = true;
    return this.runLive(instance);
  }

  /** Notes the stops and pauses among messages that have just been read. */
  protected hear(messages: Posted[]): void {
    for (const { message } of messages) {
      if (message.type === "stop" || message.type === "pause") this.asked.add(message.type);
      const because = message.type === "stop" && message.because;
      if (because) this.ordered = new Park(because.stop, because.detail, { next: because.next });
    }
  }

  /** Aborts every effect, and waits for them to end. */
  protected async abortEffects(): Promise<void> {
    await Promise.all([...[...this.#effects.values()].map((effect) => effect.abort()), ...this.#losers]);
  }

  protected stop(cause: StopCause): Stop {
    const [writer, { run }] = [this.#writer, this.#started];
    const stop = stopOf(cause, run, writer.ledger);
    const withdrawn = stop.stop === "satisfied" ? writer.ledger.requests.open : [];
    try {
      writer.append([...withdrawn.map(withdrawal), { type: "stopped", key: cause.key, ...stop }]);
      return stop;
    } catch (error) {
      // With no room for even this, the journal looks as it would after a crash, and resumes like one.
      return stopOf({ park: parkForError(error), key: cause.key }, run, writer.ledger);
    }
  }

  /** Starts the effects that the workflow asks for and gives it their results, until there is a reason to stop. */
  protected async runLive(instance: WorkflowInstance): Promise<StopCause | undefined> {
    const writer = this.#writer;
    // A fresh instance may have been restored from before the last change, so it is told of the limits again.
    let [changesTold, changesSeen] = [0, writer.ledger.limitChanges ?? 0];
    for (;;) {
      // A pause that came during the last session, however short, keeps the next from starting.
      this.listen([...instance.open.values()].some(({ name, key }) => name === "session" && !this.#effects.has(key)));
      const { limitChanges = 0, settings } = writer.ledger;
      if (limitChanges !== changesSeen) this.#underOldLimits = new Set(instance.open.keys());
      changesSeen = limitChanges;
      this.#retryOverBudget();
      if (this.ordered) return { park: this.ordered, key: [...instance.open.keys()][0] };
      if (this.asked.has("stop"))
        return { park: new Park("stopped", "stopped by a person", { at: [...instance.open.keys()][0] }) };
      if (instance.ended) return this.#ended(instance.ended.error);
      if (instance.epoch) return void writer.append([{ type: "epoch", ...instance.epoch, ledger: writer.ledger }]);
      if (instance.open.size === 0) return this.#unfixable("the workflow awaits a promise that nothing will settle");

      const windingDown = this.windingDown();
      const effects = this.#launch(instance, windingDown ? [] : instance.open.values());
      const finished = effects.find(({ state }) => state.is === "finished");
      if (finished?.state.is === "finished") {
        this.#effects.delete(finished.call.key);
        // New limits go with a result, so that a replay gives them to the workflow at the same point.
        const limits =
          limitChanges === changesTold ? undefined : { inForce: limitsOf(settings), given: settings.limits };
        const events = finished.state.events.map((event) =>
          limits && event.type === "result" ? { ...event, limits } : event,
        );
        changesTold = limitChanges;
        await instance.deliver(writer.append(events).at(-1) as ReplayEntry);
        continue;
      }
      if (windingDown === "now" || (windingDown && effects.every(({ state }) => state.is !== "running")))
        return undefined;
      const sleep = windingDown ? Number.POSITIVE_INFINITY : this.#wakeWaiters(effects);
      const cause = stopCauseOf(effects, writer.ledger, {
        wait: this.waitsForPeople(sleep),
        paused: this.asked.has("pause"),
      });
      if (cause) return cause;
      this.#keepTime(effects);
      await this.idle(sleep);
    }
  }

  /** Starts what the workflow has asked for, and ends what it no longer wants. */
  #launch(instance: WorkflowInstance, calls: Iterable<Call>): PendingEffect[] {
    for (const [key, effect] of this.#effects) if (!instance.open.has(key)) this.#abandon(effect);
    for (const call of calls)
      if (!this.#effects.has(call.key))
        this.#effects.set(call.key, this.startEffect(call, this.#insteadOf(call, instance)));
    return [...this.#effects.values()];
  }

  /** A step that meets an old limit, before the change or just after it, is started again under the new ones. */
  #retryOverBudget(): void {
    for (const [key, { state, call }] of this.#effects) {
      if (state.is !== "parked" || state.park.reason !== "budget_exceeded") continue;
      if (!this.#underOldLimits.delete(key)) continue;
      this.#effects.delete(key);
      if (call.name === "stop" && (call.input as Input<"stop">).reason === "budget_exceeded") this.#lifted.add(key);
    }
  }

  #insteadOf({ name, key }: Call, instance: WorkflowInstance): (() => Promise<null>) | undefined {
    const time = timeUsed(this.#writer.ledger);
    if (time.used >= time.limit && ++this.#overtime > OVERTIME_STEPS) return () => Promise.reject(overBudget(time));
    if (name === "iterate" || this.#lifted.delete(key)) return async () => null;
    return name === "cancel" ? () => this.#finishCancelling(instance) : undefined;
  }

  #abandon(effect: PendingEffect): void {
    this.#effects.delete(effect.call.key);
    const over = effect.abort().then(() => {
      this.abandoned(effect.call.key);
      this.#losers.delete(over);
    });
    this.#losers.add(over);
  }

  async #finishCancelling(instance: WorkflowInstance): Promise<null> {
    await Promise.all(this.#losers);
    const orphans = this.#writer.ledger.requests.open.filter(({ key }) => !instance.open.has(key));
    if (orphans.length > 0) this.#writer.append(orphans.map(withdrawal));
    return null;
  }

  /** Wakes the effects that are due, and returns the time until the next. Timers use the wall clock, to survive a suspend. */
  #wakeWaiters(effects: PendingEffect[]): number {
    let sleep = Number.POSITIVE_INFINITY;
    for (const { state } of effects) {
      if (state.is !== "waiting") continue;
      // A reply that is already in the inbox beats its deadline.
      if (state.reason === "person" && state.until <= Date.now()) this.listen(true);
      if (state.until <= Date.now() || state.ready()) state.wake();
      else sleep = Math.min(sleep, state.until - Date.now());
    }
    return sleep;
  }

  #keepTime(effects: PendingEffect[]): void {
    const running = effects.some(({ state }) => state.is !== "waiting" || state.reason === "timer");
    const { clock } = this.#writer.ledger;
    if (running !== clock.running || (running && Date.now() - clock.at > this.heartbeat))
      this.#writer.append([{ type: "clock", running }]);
  }

  async #ended(error: unknown): Promise<StopCause> {
    if (error === undefined) {
      const next = startAfresh(this.#started);
      return { park: new Park("no_progress", "the workflow returned without run.done", { next }) };
    }
    const { message, at } = await this.explain(error);
    return this.#unfixable(at ? `${at}  ${message}` : message, at);
  }

  /** The workflow is pinned, so resuming would only do the same again. */
  #unfixable(detail: string, at?: string): StopCause {
    return { park: new Park("error", detail, { at, next: startAfresh(this.#started) }) };
  }
}

export function startAfresh({ run, origin }: Started): string {
  return ["pawl run", origin.file, "--from", run].filter(Boolean).join(" ");
}

function withdrawal({ key, id }: { key: string; id: string }): Event {
  return { type: "reply", key, id, outcome: "withdrawn", text: "" };
}

import type { DriveOptions } from "../../engine/drive-options.ts";
import { Home } from "../../engine/home.ts";
import { StoredRun, withRun } from "../../engine/stored-run.ts";
import type { Ledger, Stop } from "../../journal/events.ts";
import { limitsOf } from "../../journal/ledger.ts";
import type { RunSettings } from "../../sdk/settings.ts";
import { dollars } from "../../sdk/words.ts";
import { createRun } from "../create.ts";
import { isMerged } from "../disk/merged.ts";
import { resumeRun } from "../drive.ts";
import { openRequests } from "../replies.ts";
import type { RunSpec } from "../spec.ts";
import { findFailure } from "./failure.ts";
import type { ScheduleRecord } from "./record.ts";

export interface TickerOptions {
  record: ScheduleRecord;
  /** Read afresh at each tick, so that an edit of the file counts. */
  spec(): Promise<RunSpec>;
  /** For any 24 hours, over all the schedule's runs. */
  dailyDollars: number;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Drives a run by `task`, and shows what happens. */
  supervise(run: StoredRun, task: (options: DriveOptions) => Promise<Stop>): Promise<Stop>;
}

/** How the schedule's latest run stands. One that is `cut off` ran out of the day's budget. */
type Latest = "over" | "running" | "waiting" | "replied" | "interrupted" | "cut off";

/** Less than this buys no session worth starting. */
const CENT = 0.01;

function isFree(spent: Ledger["spent"]): boolean {
  return spent.sessions === 0 && spent.dollars === 0;
}

/** Read from the run itself, since one on Temporal may reach the limit while no schedule is there to see it. */
function ranOutOfDay({ settings, spent }: Ledger, ownLimit: number | "none" = "none"): boolean {
  const { dollars: limit } = limitsOf(settings);
  return typeof limit === "number" && (ownLimit === "none" || limit < ownLimit) && limit - spent.dollars < CENT;
}

/** Decides what each tick does, and does it. Each method answers with a line for the log. */
export class Ticker {
  readonly #options: TickerOptions;
  readonly #home: Home;

  constructor(options: TickerOptions) {
    this.#options = options;
    this.#home = new Home(options.env);
  }

  async tick(): Promise<string> {
    const { record, signal, env } = this.#options;
    const [latest, name] = [await this.#latest(), record.entries.latest?.run];
    if (latest === "running") return `${name} is still running`;
    if (latest === "replied" && this.#room >= CENT) return this.#drive();
    const unfinished = latest === "interrupted" || latest === "cut off";

    const spec = await this.#options.spec();
    const finding = await findFailure(spec, signal);
    if (finding.holds) {
      // What an unfinished run had been asked for is done, so a later failure gets a run of its own.
      record.update({ tried: [], ...(unfinished && { latest: undefined }) });
      return `the checks hold, so nothing was spent${unfinished ? `, and ${name} is left unfinished. Drop it: pawl gc --discard ${name}` : ""}`;
    }
    if (latest === "waiting") return `${name} is waiting for a reply. See: pawl status ${name}`;
    if (unfinished && this.#room >= CENT) return this.#drive();
    const repeat = latest === "over" ? await this.#repeat(finding.failure) : undefined;
    if (repeat) return repeat;
    if (this.#room < CENT) return `${dollars(record.spent)} was spent in the last 24 hours, which leaves no room`;

    const { run } = await createRun(spec, { env });
    const ownLimit = limitsOf(run.started.settings).dollars ?? "none";
    run.close();
    record.update({
      latest: { run: run.name, charged: 0, ownLimit },
      tried: [...record.entries.tried, { failure: finding.failure, run: run.name }],
    });
    return this.#drive();
  }

  /** Between ticks: goes on with a run that crashed or has had its reply. One that was cut short waits for a tick. */
  async carryOn({ starting }: { starting: boolean }): Promise<string | undefined> {
    const { record } = this.#options;
    const [standing, { latest }] = [await this.#latest(), record.entries];
    if (!latest || (latest.cutShort && !starting) || this.#room < CENT) return undefined;
    if (standing === "replied") return this.#drive();
    if (standing !== "interrupted") return undefined;
    // Someone may have done its work meanwhile. If that cannot be judged now, the next tick tries again.
    record.update({ latest: { ...latest, cutShort: true } });
    return this.tick();
  }

  get #room(): number {
    return this.#options.dailyDollars - this.#options.record.spent;
  }

  async #latest(): Promise<Latest> {
    const { record } = this.#options;
    const { latest } = record.entries;
    if (!latest || !this.#home.has(latest.run)) return "over";
    return withRun(this.#home, latest.run, async (run): Promise<Latest> => {
      record.charge(run);
      // Asked first, so that a run which stops in between shows its stop, and not a crash.
      const isDriven = run.live;
      const stop = run.lastStop()?.stop;
      if (isDriven && !stop) return "running";
      if (stop === "needs_human")
        return openRequests(run).length < run.ledger().requests.open.length ? "replied" : "waiting";
      if (stop === "budget_exceeded") return ranOutOfDay(run.ledger(), latest.ownLimit) ? "cut off" : "over";
      return stop === undefined || (latest.cutShort && stop !== "satisfied") ? "interrupted" : "over";
    });
  }

  /**
   * Why no run is started for a failure that was tried before. It is tried again if its fix was merged, or if that run
   * spent nothing.
   */
  async #repeat(failure: string): Promise<string | undefined> {
    const name = this.#options.record.entries.tried.findLast((tried) => tried.failure === failure)?.run;
    if (!name) return undefined;
    const unchanged = `the failure is unchanged since ${name}, so it is not paid for again`;
    if (!this.#home.has(name)) return unchanged;
    return withRun(this.#home, name, async (run) => {
      const [stop, ledger, started] = [run.lastStop(), run.ledger(), run.started];
      if (stop?.stop !== "satisfied")
        return isFree(ledger.spent) ? undefined : `${unchanged}. Next: ${stop?.next ?? `pawl resume ${name}`}`;
      if (ledger.standing.snapshot.commit === started.start.commit)
        return ledger.spent.sessions > 0 ? unchanged : undefined;
      return (await isMerged(run, this.#options.env))
        ? undefined
        : `${name} has mended this. Take it: pawl merge ${name}`;
    });
  }

  /** Drives the latest run, under the lower of its own limit and what the day has left. */
  async #drive(): Promise<string> {
    const { record, env, signal, supervise } = this.#options;
    const { run: name = "", charged = 0, ownLimit = "none" } = record.entries.latest ?? {};
    const ceiling = Number((charged + this.#room).toFixed(6));
    const byTheDay = ownLimit === "none" || ceiling < ownLimit;
    const limit = byTheDay ? (Number.isFinite(ceiling) ? ceiling : "none") : ownLimit;
    const amend = (settings: RunSettings): RunSettings => ({
      ...settings,
      limits: { ...settings.limits, dollars: limit },
    });

    const run = new StoredRun(this.#home, name);
    let stop: Stop | undefined;
    try {
      stop = await supervise(run, (driving) => resumeRun(run, env, amend, driving));
      if (run.away) return `${name} goes on, on its workers`;
      return `${name} ended as ${stop.stop}; ${dollars(record.spent + run.ledger().spent.dollars - charged)} in the last 24 hours`;
    } finally {
      record.charge(run);
      // A run that could not even be driven is tried again at the next tick, and not every few seconds.
      const cutShort = !stop || (signal.aborted && !run.away);
      const { spent } = run.ledger();
      // A run that stopped before its first session is not remembered as a try, since gc may remove the evidence.
      const untried = !cutShort && !run.away && stop?.stop !== "needs_human" && isFree(spent);
      const tried = record.entries.tried.filter((entry) => !untried || entry.run !== name);
      record.update({ latest: { run: name, ownLimit, charged: spent.dollars, cutShort }, tried });
      run.close();
    }
  }
}

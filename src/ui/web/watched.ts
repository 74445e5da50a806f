import type { Home } from "../../engine/home.ts";
import { StoredRun } from "../../engine/stored-run.ts";
import type { Entry, Event } from "../../journal/events.ts";
import { EdgeCounts } from "../view/drawing-live.ts";
import { stateOf } from "../view/follow.ts";
import { Laps } from "../view/laps.ts";
import { type Listing, readEach } from "../view/listing.ts";
import { RunHistory } from "../view/report/history.ts";
import type { RunState } from "../view/state.ts";

/** An action that the server has started and the journal does not show yet. */
export type Pending = "pausing" | "stopping" | "resuming" | "merging";

/** A fold that reads only the events that it has not seen, and only when it is asked for. */
class LazyFold<Fold extends { take(entry: Entry): void }> {
  readonly #fold: Fold;
  readonly #types: readonly Event["type"][];
  #seen = 0;

  constructor(fold: Fold, types: readonly Event["type"][]) {
    this.#fold = fold;
    this.#types = types;
  }

  upTo({ journal }: StoredRun, last: number): Fold {
    for (const entry of journal.select({ types: this.#types, paid: true, after: this.#seen, before: last + 1 }))
      this.#fold.take(entry);
    this.#seen = last;
    return this.#fold;
  }
}

/** A run that the server has open. It holds folds of the journal, and never the events. */
export class WatchedRun {
  readonly run: StoredRun;
  readonly state: RunState;
  live = false;
  pending?: Pending;
  /** How many actions the server has finished. A merge leaves no event by which a page could notice it. */
  actions = 0;
  #laps?: LazyFold<Laps>;
  #edgeCounts?: LazyFold<EdgeCounts>;
  #history?: { history: RunHistory; seq: number; restsUntil: number };

  constructor(run: StoredRun) {
    this.run = run;
    this.state = stateOf(run);
  }

  /** `live` is asked first: a run that stops in between then shows its stop, and not a crash. */
  async refresh(): Promise<this> {
    const { run, state } = this;
    await run.sync();
    const driven = run.live;
    for (const entry of run.journal.read(state.seq)) state.apply(entry);
    this.live = driven && !state.stop;
    if (!this.live && (this.pending === "pausing" || this.pending === "stopping")) this.pending = undefined;
    return this;
  }

  /** Changes whenever what is shown of the run would. */
  get version(): string {
    const { state, run, live, pending, actions } = this;
    return [state.seq, run.journal.unread().length, live, pending, actions, Boolean(run.trouble)].join();
  }

  get laps(): Laps {
    this.#laps ??= new LazyFold(new Laps(this.run.started.start.commit), Laps.types);
    return this.#laps.upTo(this.run, this.state.seq);
  }

  get edgeCounts(): EdgeCounts {
    this.#edgeCounts ??= new LazyFold(new EdgeCounts(this.run.started.args !== undefined), EdgeCounts.types);
    return this.#edgeCounts.upTo(this.run, this.state.seq);
  }

  /** It takes a pass over the whole journal, so a live run's may use a twentieth of the server's time, and no more. */
  get history(): RunHistory {
    const [known, began] = [this.#history, Date.now()];
    if (known && (known.seq === this.state.seq || (this.live && began < known.restsUntil))) return known.history;
    const history = new RunHistory(this.run);
    this.#history = { history, seq: this.state.seq, restsUntil: began + 20 * (Date.now() - began) };
    return history;
  }

  /** What a person asked for, if this run is a revision. */
  get feedback(): string | undefined {
    return (this.run.started.args as { feedback?: string } | undefined)?.feedback;
  }

  /** Drops the folds that grow with the run. */
  forget(): void {
    [this.#laps, this.#edgeCounts, this.#history] = [undefined, undefined, undefined];
  }
}

const MOST_IN_DETAIL = 8;

/** Every run of a home. */
export class Runs {
  readonly #home: Home;
  readonly #open = new Map<string, WatchedRun>();
  readonly #recent = new Set<WatchedRun>();

  constructor(home: Home) {
    this.#home = home;
  }

  async named(name: string): Promise<WatchedRun | undefined> {
    if (!this.#home.has(name)) return undefined;
    const watched = await this.#watch(name);
    this.#recent.delete(watched);
    this.#recent.add(watched);
    for (const old of [...this.#recent].slice(0, -MOST_IN_DETAIL)) {
      old.forget();
      this.#recent.delete(old);
    }
    return watched.refresh();
  }

  /** What `read` makes of each run, as it stands now. */
  all<Read>(read: (watched: WatchedRun) => Read): Promise<Listing<Read>> {
    const names = new Set(this.#home.allRuns());
    for (const name of this.#open.keys()) if (!names.has(name)) this.#close(name);
    return readEach(this.#home, names, async (name) => {
      const watched = await this.#watch(name);
      const asleep = watched.state.stop && watched.run.journal.length === watched.state.seq;
      return read(asleep ? watched : await watched.refresh());
    });
  }

  async #watch(name: string): Promise<WatchedRun> {
    const known = this.#open.get(name);
    if (known) return known;
    const run = new StoredRun(this.#home, name);
    try {
      const watched = new WatchedRun(run);
      this.#open.set(name, watched);
      return watched.refresh();
    } catch (error) {
      run.close();
      throw error;
    }
  }

  #close(name: string): void {
    this.#open.get(name)?.run.close();
    this.#open.delete(name);
  }
}

/** By a run's name, its latest revision among these runs. */
export function revisionsAmong(runs: WatchedRun[]): Map<string | undefined, string> {
  const revising = runs.filter(({ feedback }) => feedback).sort((a, b) => a.state.started.time - b.state.started.time);
  return new Map(revising.map(({ run }) => [run.started.from, run.name]));
}

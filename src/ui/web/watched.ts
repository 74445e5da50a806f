import type { Home } from "../../engine/home.ts";
import { StoredRun } from "../../engine/stored-run.ts";
import type { Entry, Event } from "../../journal/events.ts";
import { Trail } from "../view/drawing-live.ts";
import { stateOf } from "../view/follow.ts";
import { Laps } from "../view/laps.ts";
import { type Listing, readEach } from "../view/listing.ts";
import { Story } from "../view/report/story.ts";
import type { RunState } from "../view/state.ts";

/** What the server has set going and the journal does not show yet. */
export type Pending = "pausing" | "stopping" | "raising" | "resuming" | "merging";

/** A fold that reads only the events that it has not seen, and only when it is asked for. */
class Lazy<Fold extends { take(entry: Entry): void }> {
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
export class Watched {
  readonly run: StoredRun;
  readonly state: RunState;
  live = false;
  pending?: Pending;
  /** Why something that went on after its reply came to nothing. */
  failure?: string;
  #folds?: { laps: Lazy<Laps>; trail: Lazy<Trail> };
  #story?: { story: Story; seq: number; restsUntil: number };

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
    const { state, run, live, pending, failure = run.trouble } = this;
    return [state.seq, run.journal.unread().length, live, pending, Boolean(failure)].join();
  }

  get laps(): Laps {
    return this.#lazy().laps.upTo(this.run, this.state.seq);
  }

  get trail(): Trail {
    return this.#lazy().trail.upTo(this.run, this.state.seq);
  }

  /** It takes a pass over the whole journal, so a live run's may use a twentieth of the server's time, and no more. */
  get story(): Story {
    const [known, began] = [this.#story, Date.now()];
    if (known && (known.seq === this.state.seq || (this.live && began < known.restsUntil))) return known.story;
    const story = new Story(this.run);
    this.#story = { story, seq: this.state.seq, restsUntil: began + 20 * (Date.now() - began) };
    return story;
  }

  /** Drops the folds that grow with the run. */
  forget(): void {
    [this.#folds, this.#story] = [undefined, undefined];
  }

  #lazy(): { laps: Lazy<Laps>; trail: Lazy<Trail> } {
    this.#folds ??= {
      laps: new Lazy(new Laps(this.run.started.start.commit), Laps.types),
      trail: new Lazy(new Trail(this.run.started.args !== undefined), Trail.types),
    };
    return this.#folds;
  }
}

const MOST_IN_DETAIL = 8;

/** Every run of a home. */
export class Runs {
  readonly #home: Home;
  readonly #open = new Map<string, Watched>();
  readonly #recent = new Set<Watched>();

  constructor(home: Home) {
    this.#home = home;
  }

  async named(name: string): Promise<Watched | undefined> {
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
  all<Read>(read: (watched: Watched) => Read): Promise<Listing<Read>> {
    const names = new Set(this.#home.allRuns());
    for (const name of this.#open.keys()) if (!names.has(name)) this.#close(name);
    return readEach(this.#home, names, async (name) => {
      const watched = await this.#watch(name);
      const asleep = watched.state.stop && watched.run.journal.length === watched.state.seq;
      return read(asleep ? watched : await watched.refresh());
    });
  }

  async #watch(name: string): Promise<Watched> {
    const known = this.#open.get(name);
    if (known) return known;
    const run = new StoredRun(this.#home, name);
    try {
      const watched = new Watched(run);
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

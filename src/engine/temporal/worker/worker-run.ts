import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { makeEmpty, remove } from "../../../git/files.ts";
import { Store } from "../../../git/store.ts";
import { cancels, type Entry, type Started } from "../../../journal/events.ts";
import { Journal } from "../../../journal/journal.ts";
import { addConstraints, constraintsFile } from "../../../notes/constraints.ts";
import type { Problem } from "../../../sandbox/sandbox.ts";
import { UsageError } from "../../../sandbox/usage-error.ts";
import { RunContext } from "../../../workspace/run-context.ts";
import { sandboxFor } from "../../terms.ts";
import type { EntryWithOutput, RunPeriod } from "../protocol.ts";
import { Replica } from "../replica.ts";
import { segmentsAfter } from "../store/segments.ts";
import { SharedStore } from "../store/shared-store.ts";
import type { TemporalClient } from "../temporal-client.ts";
import { type Allowances, forbidden } from "./allowances.ts";

export interface WorkerHost {
  /** The worker's `$PAWL_HOME`. */
  home: string;
  client: TemporalClient;
  env: NodeJS.ProcessEnv;
  allowed: Allowances;
}

/** A worker's copy of a run for one period, built from the store alone. */
export class WorkerRun {
  readonly dir: string;
  readonly started: Entry<Started>;
  readonly replica: Replica;
  /** The steps that may have left a tree here. */
  readonly worked = new Set<string>();
  readonly #base: WorkerHost;
  #runContext?: RunContext;

  static async open({ id, since }: RunPeriod, dir: string, base: WorkerHost): Promise<WorkerRun> {
    const sharedStore = new SharedStore(id, dir, base.client.temporalPlace.store, base.env);
    await sharedStore.fetch(["kit", "shared"]);
    const [{ entries: [started] = [] } = {}] = segmentsAfter(dir, 0);
    if (started?.type !== "started")
      throw new Error(
        `the store of the worker on ${hostname()} has no run ${id}. Give every machine the same PAWL_STORE`,
      );
    const store = new Store(join(dir, "store.git"), started.origin.identity, base.env);
    if (!existsSync(join(store.path, "info/exclude")))
      await store.create(
        { excludes: async () => readFileSync(join(dir, "seed/exclude"), "utf8") },
        started.start.commit.length,
      );

    // After a workflow was lost, its run goes on from what the user's machine had. So each period has a journal of its own.
    const mirror = join(dir, "mirrors", `${since}`);
    mkdirSync(join(dir, "mirrors"), { recursive: true });
    if (!readdirSync(join(dir, "mirrors")).includes(`${since}`)) {
      for (const stale of ["record.json", "mirrors"]) remove(join(dir, stale));
      if (existsSync(join(dir, "seed/constraints.md")))
        cpSync(join(dir, "seed/constraints.md"), constraintsOf(dir, started));
      Journal.create(makeEmpty(`${mirror}.new`), started, started.time).close();
      renameSync(`${mirror}.new`, mirror);
    }
    const workerRun = new WorkerRun(id, dir, Journal.open(mirror), sharedStore, base);
    await workerRun.replica.pull();
    return workerRun;
  }

  private constructor(id: string, dir: string, journal: Journal, sharedStore: SharedStore, base: WorkerHost) {
    this.dir = dir;
    this.started = journal.started;
    this.#base = base;
    const adopt = async (entries: EntryWithOutput[]): Promise<EntryWithOutput[]> => {
      for (const entry of entries) this.#note(entry);
      return entries;
    };
    this.replica = new Replica({
      id,
      dir,
      journal,
      sharedStore,
      client: base.client,
      sections: ["snapshots", "shared"],
      adopt,
    });
  }

  /** Where effects run, unless the run asks for what this worker does not have or allow. Call it once at a time. */
  async runContext(): Promise<RunContext | Problem> {
    if (this.#runContext) return this.#runContext;
    const { home, env, allowed } = this.#base;
    const [{ settings }, { dir, started }] = [this.replica.ledger, this];
    const refusal = forbidden(allowed, settings, started.origin, env);
    if (refusal) return refusal;
    try {
      const places = { home, run: dir, project: join(dir, "project"), standIn: await this.#standIn() };
      this.#runContext = new RunContext(
        started,
        settings,
        places,
        env,
        await sandboxFor(settings, started.origin, env),
      );
      return this.#runContext;
    } catch (error) {
      if (error instanceof UsageError) return { problem: `on the worker on ${hostname()}, ${error.message}`, fix: "" };
      throw error;
    }
  }

  close(): void {
    this.replica.journal.close();
  }

  async #standIn(): Promise<string> {
    const [path, draft] = [join(this.dir, "start"), join(this.dir, "start.new")];
    if (existsSync(path)) return path;
    const { git } = new Store(join(this.dir, "store.git"), this.started.origin.identity, this.#base.env);
    const tree = makeEmpty(join(makeEmpty(draft), "tree"));
    const checkout = git.with({ GIT_WORK_TREE: tree, GIT_INDEX_FILE: join(draft, "index") }, tree);
    await checkout.bytes(["read-tree", "--reset", "-u", this.started.start.commit]);
    if (existsSync(join(this.dir, "included"))) cpSync(join(this.dir, "included"), tree, { recursive: true });
    renameSync(tree, path);
    remove(draft);
    return path;
  }

  #note(entry: Entry): void {
    if (entry.type === "learned") addConstraints(constraintsOf(this.dir, this.started), [entry.text]);
    if (entry.type !== "result") return;
    this.worked.delete(entry.key);
    for (const key of this.worked) {
      if (!cancels(entry, key)) continue;
      this.#runContext?.abandoned.add(key);
      this.worked.delete(key);
    }
  }
}

function constraintsOf(dir: string, { rebuilds }: Started): string {
  return constraintsFile({ project: rebuilds ? dir : join(dir, "project") });
}

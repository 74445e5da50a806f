import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../../../git/files.ts";
import { Turns } from "../../../workspace/locks.ts";
import type { PushCounts, StoreSection } from "../protocol.ts";
import { filesUnder, type PackedFile, pack, packedFileAt, unpack } from "./packed-files.ts";
import { Remote } from "./remote.ts";

export type FilesBySection = Partial<Record<Exclude<StoreSection, "snapshots">, PackedFile[]>>;

/** More refs than this might not fit on a command line. */
const REFS_AT_ONCE = 500;

/**
 * One run's part of the store, as one machine reads and writes it. Snapshots go to and from the run's own repository, whose objects
 * agents read. All else, hidden checks included, goes through a second repository that no sandbox is shown.
 */
export class SharedStore {
  readonly pusher = randomUUID().slice(0, 13);
  readonly pushes: PushCounts = {};
  readonly prefix: string;
  readonly snapshots: Remote;
  readonly #batches: Remote;
  readonly #dir: string;
  readonly #turns = new Turns();
  /** For each section, the ref that the next batch is added to. No other process writes to it, so pushes never contend. */
  readonly #chains = new Map<string, string>();
  /** Notes that the store is known to have. */
  readonly #stored = new Set<string>();

  constructor(id: string, dir: string, store: string, env: NodeJS.ProcessEnv) {
    this.prefix = `refs/pawl/${id}`;
    this.snapshots = new Remote(join(dir, "store.git"), store, env);
    this.#batches = new Remote(join(dir, "parcels.git"), store, env);
    this.#dir = dir;
  }

  /** Pushes these files, and every snapshot that the store lacks. With `notes`, the new notes too. */
  async push(files: FilesBySection, { notes = false } = {}): Promise<void> {
    await Promise.all([
      this.#turns.take("snapshots", () => this.#pushSnapshots()),
      this.#turns.take("batches", () => this.#pushBatches(files, notes)),
    ]);
  }

  async fetch(sections: StoreSection[]): Promise<void> {
    const batches = sections.filter((section) => section !== "snapshots");
    const stored = ["snapshots", "stored"].map((name) => `+${this.prefix}/snapshots/*:refs/${name}/*`);
    await Promise.all([
      sections.includes("snapshots") && this.#turns.take("snapshots", () => this.snapshots.fetch(stored)),
      batches.length > 0 && this.#turns.take("batches", () => this.#fetchBatches(batches)),
    ]);
  }

  async #pushSnapshots(): Promise<void> {
    const refs = (name: string): string => join(this.#dir, "store.git/refs", name);
    const list = (name: string): string[] => (existsSync(refs(name)) ? readdirSync(refs(name)) : []);
    const stored = new Set(list("stored"));
    const fresh = list("snapshots").filter((name) => !stored.has(name) && !name.endsWith(".lock"));
    while (fresh.length > 0) {
      const commits = fresh.splice(0, REFS_AT_ONCE);
      await this.snapshots.push(commits.map((commit) => `${commit}:${this.prefix}/snapshots/${commit}`));
      for (const commit of commits) writeWhole(join(refs("stored"), commit), `${commit}\n`);
      this.#count("snapshots");
    }
  }

  async #pushBatches(files: FilesBySection, withNotes: boolean): Promise<void> {
    const notes = (withNotes ? ["wiki", "record/attic"] : [])
      .flatMap((folder) => filesUnder(this.#dir, folder))
      .filter((path) => !this.#stored.has(path));
    const shared = [...(files.shared ?? []), ...notes.map((path) => packedFileAt(this.#dir, path))];
    const batches = Object.entries({ ...files, shared })
      .filter(([, items]) => items.length > 0)
      .map(([section, items]) => {
        const chain = this.#chains.get(section);
        return {
          section,
          items,
          ref: chain ?? `${this.prefix}/${section}/${randomUUID()}`,
          continued: chain !== undefined,
        };
      });
    if (batches.length === 0) return;
    await this.#batches.create();
    // A batch that could not be pushed is not built on, since what it says may by then be untrue.
    for (const { section } of batches) this.#chains.delete(section);
    await pack(this.#batches.git, batches);
    await this.#batches.push(batches.map(({ ref }) => `${ref}:${ref}`));
    for (const { section, ref } of batches) {
      this.#chains.set(section, ref);
      this.#count(section as StoreSection);
    }
    for (const path of notes) this.#stored.add(path);
  }

  async #fetchBatches(sections: StoreSection[]): Promise<void> {
    const { git } = this.#batches;
    await this.#batches.create();
    await this.#batches.fetch(sections.map((section) => `+${this.prefix}/${section}/*:refs/got/${section}/*`));
    const path = join(this.#dir, "parcels.git/unpacked");
    const done = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
    const tips = (await git.text(["for-each-ref", "--format=%(objectname)", "refs/got"])).split("\n").filter(Boolean);
    if (tips.every((tip) => done.includes(tip))) return;
    for (const file of await unpack(git, [...tips, ...done.map((tip) => `^${tip}`)], this.#dir))
      if (/^(wiki|record)\//.test(file)) this.#stored.add(file);
    writeWhole(path, tips.join("\n"));
  }

  #count(section: StoreSection): void {
    this.pushes[section] = (this.pushes[section] ?? 0) + 1;
  }
}

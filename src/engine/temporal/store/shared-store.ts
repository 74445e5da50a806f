import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../../../git/files.ts";
import { Turns } from "../../../workspace/locks.ts";
import type { Lane, Pushes } from "../protocol.ts";
import { filesUnder, type Item, itemAt, pack, unpack } from "./packed-files.ts";
import { Remote } from "./remote.ts";

export type Shipment = Partial<Record<Exclude<Lane, "snapshots">, Item[]>>;

/** A command line has room for so many. */
const REFS_AT_ONCE = 500;

/**
 * A run's corner of the store, from one machine. Snapshots go to and from the run's own repository, whose objects
 * agents read. All else, hidden checks included, goes through a second repository that no sandbox is shown.
 */
export class SharedStore {
  readonly pusher = randomUUID().slice(0, 13);
  readonly pushes: Pushes = {};
  readonly prefix: string;
  readonly snapshots: Remote;
  readonly #parcels: Remote;
  readonly #dir: string;
  readonly #turns = new Turns();
  /** The ref of each lane that the next parcel follows. No other process writes to it, so pushes never contend. */
  readonly #chains = new Map<string, string>();
  /** Notes that the store is known to have. */
  readonly #stored = new Set<string>();

  constructor(id: string, dir: string, store: string, env: NodeJS.ProcessEnv) {
    this.prefix = `refs/pawl/${id}`;
    this.snapshots = new Remote(join(dir, "store.git"), store, env);
    this.#parcels = new Remote(join(dir, "parcels.git"), store, env);
    this.#dir = dir;
  }

  /** Pushes these files, and every snapshot that the store lacks. With `notes`, the new notes too. */
  async push(shipment: Shipment, { notes = false } = {}): Promise<void> {
    await Promise.all([
      this.#turns.take("snapshots", () => this.#pushSnapshots()),
      this.#turns.take("parcels", () => this.#pushParcels(shipment, notes)),
    ]);
  }

  async fetch(lanes: Lane[]): Promise<void> {
    const parcels = lanes.filter((lane) => lane !== "snapshots");
    const stored = ["snapshots", "stored"].map((name) => `+${this.prefix}/snapshots/*:refs/${name}/*`);
    await Promise.all([
      lanes.includes("snapshots") && this.#turns.take("snapshots", () => this.snapshots.fetch(stored)),
      parcels.length > 0 && this.#turns.take("parcels", () => this.#fetchParcels(parcels)),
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

  async #pushParcels(shipment: Shipment, withNotes: boolean): Promise<void> {
    const notes = (withNotes ? ["wiki", "record/attic"] : [])
      .flatMap((folder) => filesUnder(this.#dir, folder))
      .filter((path) => !this.#stored.has(path));
    const shared = [...(shipment.shared ?? []), ...notes.map((path) => itemAt(this.#dir, path))];
    const parcels = Object.entries({ ...shipment, shared })
      .filter(([, items]) => items.length > 0)
      .map(([lane, items]) => {
        const chain = this.#chains.get(lane);
        return { lane, items, ref: chain ?? `${this.prefix}/${lane}/${randomUUID()}`, continued: chain !== undefined };
      });
    if (parcels.length === 0) return;
    await this.#parcels.create();
    // A parcel that could not be pushed is not built on, since what it says may by then be untrue.
    for (const { lane } of parcels) this.#chains.delete(lane);
    await pack(this.#parcels.git, parcels);
    await this.#parcels.push(parcels.map(({ ref }) => `${ref}:${ref}`));
    for (const { lane, ref } of parcels) {
      this.#chains.set(lane, ref);
      this.#count(lane as Lane);
    }
    for (const path of notes) this.#stored.add(path);
  }

  async #fetchParcels(lanes: Lane[]): Promise<void> {
    const { git } = this.#parcels;
    await this.#parcels.create();
    await this.#parcels.fetch(lanes.map((lane) => `+${this.prefix}/${lane}/*:refs/got/${lane}/*`));
    const path = join(this.#dir, "parcels.git/unpacked");
    const done = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
    const tips = (await git.text(["for-each-ref", "--format=%(objectname)", "refs/got"])).split("\n").filter(Boolean);
    if (tips.every((tip) => done.includes(tip))) return;
    for (const file of await unpack(git, [...tips, ...done.map((tip) => `^${tip}`)], this.#dir))
      if (/^(wiki|record)\//.test(file)) this.#stored.add(file);
    writeWhole(path, tips.join("\n"));
  }

  #count(lane: Lane): void {
    this.pushes[lane] = (this.pushes[lane] ?? 0) + 1;
  }
}

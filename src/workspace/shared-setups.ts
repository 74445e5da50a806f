/**
 * Runs `setup` once for all the trees of a run with parallel work. It runs in a tree of its own, which no agent or check
 * is ever given, and which nothing writes to afterwards. Other trees get copies of what it left. Where the sandbox has
 * overlays, a large folder of packages is not copied: it lies under the tree's own folder, which takes all writes.
 */
import { randomUUID } from "node:crypto";
import { constants, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { isPackageFolder } from "../ecosystems/setup.ts";
import { clearInside, inside, lookAt, remove, writeWhole } from "../git/files.ts";
import { readState, type Tree } from "../git/tree.ts";
import type { Layer } from "../sandbox/sandbox.ts";
import { setupInserts } from "./confinement.ts";
import { Turns } from "./locks.ts";

/** The folder of the shared set-ups, beside the pools of trees. */
export const SHARED_SETUPS = "setups";

/** A folder that is smaller in both ways is copied, since each overlay slows the start of a sandbox. */
const LARGE = { entries: 500, bytes: 4 * 1024 ** 2 };
/** The top level of a layered folder is copied, less files over this size, so that pawl itself sees what is installed. */
const LARGEST_MARKER = 256 * 1024;
const RECORD = "shared.json";

/** Paths are relative to a tree's `dir`, so they begin with `tree` or `home`. */
interface Shared {
  /** What `setup` left. */
  outputs: string[];
  /** The folders among or in those that are worth an overlay. */
  large: string[];
  /** A digest of what `setup` ran on. */
  inputs: string;
}

interface Options {
  /** The folder of the run's pools. */
  trees: string;
  overlays: boolean;
  open(dir: string): Tree;
}

export class SharedSetups {
  readonly #options: Options;
  readonly #folder: string;
  readonly #turns = new Turns();
  /** The names of those that are being made or copied from, once for each user. */
  readonly #inUse: string[] = [];

  constructor(options: Options) {
    this.#options = options;
    this.#folder = join(options.trees, SHARED_SETUPS);
  }

  /** Lends the tree that was set up for these `inputs`. If there is none, `install` makes one, or says why it failed. */
  async use<Result, Failure>(
    inputs: string,
    install: (source: Tree) => Promise<Failure | undefined>,
    task: (source: Tree) => Promise<Result>,
  ): Promise<Result | Failure> {
    let name: string | undefined;
    try {
      const failure = await this.#turns.take(inputs, async () => {
        const found = this.#names().find((one) => this.#read(one)?.inputs === inputs);
        name = found ?? randomUUID().slice(0, 8);
        this.#inUse.push(name);
        return found ? undefined : this.#make(name, inputs, install);
      });
      return failure ?? (await task(this.#options.open(join(this.#folder, name ?? ""))));
    } finally {
      if (name) this.#inUse.splice(this.#inUse.indexOf(name), 1);
    }
  }

  /** Gives a wiped tree what `setup` left in `source`. False means that some of it cannot be copied, as a socket cannot. */
  async lay(source: Tree, tree: Tree): Promise<boolean> {
    const name = basename(source.dir);
    const shared = this.#read(name);
    // The tree's commit may have files of its own where `setup` wrote.
    if (!shared || shared.outputs.some((path) => lookAt(join(tree.dir, path)))) return false;
    const layered = this.#options.overlays ? shared.large : [];
    const filter = (from: string): boolean => {
      const folder = dirname(relative(source.dir, from));
      if (layered.includes(dirname(folder))) return false;
      return !layered.includes(folder) || (lookAt(from)?.size ?? 0) <= LARGEST_MARKER;
    };
    const how = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };
    try {
      for (const path of shared.outputs) {
        // A lap may have removed the folder that it lay in, or put a file or a link in its place.
        if (inside(tree.dir, path)) await cp(join(source.dir, path), clearInside(tree.dir, path), { ...how, filter });
      }
    } catch {
      return false;
    }
    tree.update({ layers: layered.length > 0 ? { setup: name, folders: layered } : undefined });
    return true;
  }

  /** Whether the tree has all of its set-up. `pawl gc` may have taken the shared part, or the sandbox may be another now. */
  isWhole({ state: { layers } }: Tree): boolean {
    return !layers || (this.#options.overlays && existsSync(join(this.#folder, layers.setup, RECORD)));
  }

  /** The overlays that a process needs in order to see all of this tree. */
  layersOf(tree: Tree): Layer[] {
    const { layers } = tree.state;
    if (!layers || !this.isWhole(tree)) return [];
    return layers.folders.flatMap((folder, index) => {
      // A process may have left a link on the way, which would lead the overlay's writes out of the tree.
      const path = inside(tree.dir, folder);
      if (!path || !lookAt(path)?.isDirectory()) return [];
      const scratch = join(tree.overlayScratch, `${index}`);
      mkdirSync(scratch, { recursive: true });
      return { path, under: join(this.#folder, layers.setup, folder), scratch };
    });
  }

  async #make<Failure>(
    name: string,
    inputs: string,
    install: (source: Tree) => Promise<Failure | undefined>,
  ): Promise<Failure | undefined> {
    this.#removeUnused();
    const source = this.#options.open(join(this.#folder, name));
    const failure = await install(source);
    if (failure) {
      remove(source.dir);
      return failure;
    }
    const inTree = (await source.untracked({ ignored: true })).map((path) => join("tree", path));
    const outputs = [...inTree, ...readdirSync(source.home).map((entry) => join("home", entry))];
    const inHome = setupInserts(source.home).map(({ path }) => relative(source.dir, path));
    const large = [...inTree.filter((path) => isPackageFolder(relative("tree", path))), ...inHome].filter((path) =>
      isLarge(join(source.dir, path)),
    );
    writeWhole(join(source.dir, RECORD), JSON.stringify({ outputs, large, inputs } satisfies Shared));
    return undefined;
  }

  /** The latest one stays, because the lap that changes a lockfile may yet be rolled back. */
  #removeUnused(): void {
    const { trees } = this.#options;
    const used = namesIn(trees).flatMap((pool) =>
      namesIn(join(trees, pool)).map((tree) => readState(join(trees, pool, tree)).layers?.setup),
    );
    const madeAt = (name: string): number => lookAt(join(this.#folder, name, RECORD))?.mtimeMs ?? 0;
    const unused = this.#names().filter((name) => !used.includes(name) && !this.#inUse.includes(name));
    for (const [index, name] of unused.sort((a, b) => madeAt(b) - madeAt(a)).entries()) {
      if (index === 0 && madeAt(name) > 0) continue;
      // The record goes first, so that a crash leaves nothing that looks whole.
      for (const path of [RECORD, ""]) remove(join(this.#folder, name, path));
    }
  }

  #names(): string[] {
    return namesIn(this.#folder);
  }

  #read(name: string): Shared | undefined {
    const path = join(this.#folder, name, RECORD);
    return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as Shared) : undefined;
  }
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

function isLarge(folder: string): boolean {
  if (!lookAt(folder)?.isDirectory()) return false;
  const paths = [folder];
  let bytes = 0;
  for (const path of paths) {
    const stats = lookAt(path);
    bytes += stats?.size ?? 0;
    if (stats?.isDirectory()) for (const name of readdirSync(path)) paths.push(join(path, name));
    if (paths.length > LARGE.entries || bytes > LARGE.bytes) return true;
  }
  return false;
}

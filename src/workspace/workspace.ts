import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { downloadCacheEnv, type PackageManagerAccess, packageManagerAccess } from "../sandbox/package-managers.ts";
import type { Policy, Sandbox, Share } from "../sandbox/sandbox.ts";
import type { Settings } from "../workflow/settings.ts";
import { CleanRoom, type Unready } from "./clean-room.ts";
import { HOUR, runCommand } from "./command.ts";
import { Confinement } from "./confinement.ts";
import { clearInside } from "./files.ts";
import type { Origin } from "./origin.ts";
import { Pool } from "./pool.ts";
import { findSetup, setupDigest } from "./setup.ts";
import type { Store } from "./store.ts";
import { Tree } from "./tree.ts";

export interface WorkspaceOptions {
  /** The run's folder. */
  dir: string;
  /** The project's download cache. */
  cache: string;
  /** More that no process may see. */
  hide: string[];
  origin: Origin;
  /** A copy of the project, on a machine that does not have it. */
  standIn?: string;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  store: Store;
  sandbox: Sandbox;
}

/** The step that a tree is prepared for. */
export interface Errand {
  key: string;
  signal: AbortSignal;
  /** Announces a command, and gives the file for its output. */
  begin(stage: string, command: string): string;
}

/** Checks have no network, so tools should not try it; and nobody is there to answer a prompt. */
export const UNATTENDED = {
  CI: "true",
  NO_COLOR: "1",
  npm_config_update_notifier: "false",
  npm_config_fetch_retries: "0",
  CARGO_NET_OFFLINE: "true",
  UV_OFFLINE: "1",
};

/** A run's trees: those that agents work in, and clean ones, in pools that never mix. */
export class Workspace {
  readonly confinement: Confinement;
  readonly #options: WorkspaceOptions;
  readonly #pools = new Map<string, Pool>();
  readonly #rooms = new Map<Tree, CleanRoom>();
  #access?: Promise<PackageManagerAccess>;

  constructor(options: WorkspaceOptions) {
    this.#options = options;
    this.confinement = new Confinement(options.origin, options.settings, options.env, options.hide);
  }

  get access(): Promise<PackageManagerAccess> {
    const { env, origin, standIn = origin.root } = this.#options;
    const folder = join(standIn, origin.dir);
    this.#access ??= packageManagerAccess(env, folder, {
      newProject: !readdirSync(folder).some((name) => !name.startsWith(".") && !/\.(md|ya?ml)$/.test(name)),
    });
    return this.#access;
  }

  /**
   * Lends a tree at `commit` to write in. If this step was interrupted, it gets its own tree back as it
   * was left, and no other step gets that tree until `finished` says that this one is.
   */
  work<Result>(
    errand: Errand,
    commit: string,
    finished: (key: string) => boolean,
    task: (tree: Tree, found: { partial: boolean; unready?: Unready }) => Promise<Result>,
  ): Promise<Result> {
    const rank = ({ state }: Tree): number => {
      if (state.holder === errand.key) return 2;
      if (state.holder !== undefined && !finished(state.holder)) return -1;
      return state.commit === commit ? 1 : 0;
    };
    return this.#pool("work").use(rank, async (tree) => {
      if (tree.state.holder === errand.key) return task(tree, { partial: true });
      await tree.moveTo(commit);
      const unready = await this.#setUp(tree, errand, { wipe: false });
      if (unready) return task(tree, { partial: false, unready });
      this.hold(tree, errand.key);
      return task(tree, { partial: false });
    });
  }

  hold(tree: Tree, holder: string): void {
    this.#plantGit(tree);
    tree.update({ holder, dirty: true });
  }

  /** Lends a clean copy of `commit`. Checks, reviewers and probes each have a pool, so no agent sees a check's tree. */
  clean<Result>(
    kind: "check" | "review" | "probe",
    errand: Errand,
    commit: string,
    task: (room: CleanRoom, unready?: Unready) => Promise<Result>,
  ): Promise<Result> {
    return this.#pool(kind).use(
      ({ state }) => (state.commit === commit ? 1 : 0),
      async (tree) => {
        const room = this.#rooms.get(tree) ?? new CleanRoom(tree);
        this.#rooms.set(tree, room);
        const { build } = this.#options.settings;
        const unready = await room.prepare(commit, {
          setUp: () => this.#setUp(tree, errand, { wipe: true }),
          build:
            build && kind === "check"
              ? () => this.#stage("build", build, tree, errand, { env: UNATTENDED })
              : undefined,
        });
        this.#plantGit(tree);
        return task(room, unready);
      },
    );
  }

  /** The policy for a process in `tree`, whose `.git` needs the store's objects. */
  policy(tree: Tree, more: Partial<Policy> = {}): Policy {
    return this.confinement.policy(tree, { ...more, shares: [this.#objects, ...(more.shares ?? [])] });
  }

  get #objects(): Share {
    return { name: "objects", path: this.#options.store.objects, writable: false };
  }

  #plantGit(tree: Tree): void {
    tree.plantGit(this.#options.sandbox.inside(this.#objects.name, this.#objects.path));
  }

  #pool(kind: string): Pool {
    const { dir, store, origin } = this.#options;
    const foreign = [...origin.included, ...this.confinement.inserts.map(({ at }) => at)];
    const pool = this.#pools.get(kind) ?? new Pool(join(dir, "trees", kind), (path) => new Tree(path, store, foreign));
    this.#pools.set(kind, pool);
    return pool;
  }

  async #setUp(tree: Tree, errand: Errand, { wipe }: { wipe: boolean }): Promise<Unready | undefined> {
    const { origin, settings, sandbox, dir, cache } = this.#options;
    const setup = findSetup(tree.path, origin.dir, settings.setup);
    if (tree.state.setup === setupDigest(tree.path, origin.dir, setup)) return undefined;
    tree.update({ setup: undefined, leftovers: [] });
    if (wipe) await tree.wipe();
    for (const path of origin.included) copyFileSync(join(dir, "included", path), clearInside(tree.path, path));
    if (setup) {
      const { env, files, read, lasting } = await this.access;
      mkdirSync(cache, { recursive: true });
      tree.update({ dirty: true });
      const failure = await this.#stage("setup", setup.command, tree, errand, {
        cwd: setup.dir,
        network: { kind: "open" },
        services: {},
        shares: [{ name: "downloads", path: cache, writable: true }],
        inserts: files,
        read,
        env: { CI: "true", ...env, ...downloadCacheEnv(sandbox.inside("downloads", cache)) },
      });
      for (const [path, text] of Object.entries(lasting)) writeFileSync(clearInside(tree.home, path), text);
      // Whatever setup did to the project's own files is undone; what it added stays, and is not the artefact.
      await tree.git.bytes(["read-tree", "--reset", "-u", tree.state.commit ?? ""]);
      tree.update({ leftovers: await tree.untracked({ ignored: false }), dirty: false });
      if (failure) return failure;
    }
    // Taken afterwards, since the command may name a file that it makes.
    tree.update({ setup: setupDigest(tree.path, origin.dir, setup) });
    return undefined;
  }

  async #stage(
    stage: Unready["stage"],
    command: string,
    tree: Tree,
    errand: Errand,
    more: Partial<Policy>,
  ): Promise<Unready | undefined> {
    this.#plantGit(tree);
    const options = { log: errand.begin(stage, command), timeout: HOUR, signal: errand.signal };
    const outcome = await runCommand(this.#options.sandbox, command, this.policy(tree, more), options);
    return outcome.failure
      ? { ...outcome, stage, failure: `${stage} (${command}) failed: ${outcome.failure}` }
      : undefined;
  }
}

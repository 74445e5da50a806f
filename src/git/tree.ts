import { mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Snapshot } from "../sdk/nouns.ts";
import type { LargestChange } from "./change-size.ts";
import { copyIndex, lookAt, makeEmpty, regainAccess, remove, removeInside, writeOver } from "./files.ts";
import { decode, type Git } from "./git.ts";
import { IgnoredFiles, type IgnoredWrite } from "./ignored-files.ts";
import { findChanges } from "./small-change/find-changes.ts";
import { FolderWatch } from "./small-change/folder-watch.ts";
import { type Checkout, laySmallChange, takeSmallChange } from "./small-change/small-change.ts";
import { checkSize, type Staging, scan, stage } from "./staging.ts";
import type { Captured, Store } from "./store.ts";
import { plantGit } from "./throwaway-git.ts";

/** What pawl knows about a tree. It is on disk, so that a resumed run can pick the tree up. */
export interface TreeState {
  /** The commit that the index holds. */
  commit?: string;
  /** Set while the files may differ from that commit. */
  dirty?: boolean;
  /** Set while ignored files, too, may differ from what `setup` left. */
  soiled?: boolean;
  /** The step whose unfinished work is here. */
  holder?: string;
  /** A digest of what `setup` last ran on. */
  setup?: string;
  /** The commit that `setup` last ran on, in a tree that checks run in. */
  setupAt?: string;
  /** The version of the included files that it was set up with. */
  includedVersion?: number;
  /** The holder's files as a git tree, while they are set aside for `setup` to run. */
  setAside?: string;
  /** Set once a process was ended for how much it wrote here. */
  overfilled?: boolean;
  /** Set once the disk was full while the holder worked here. Any file that it wrote may be cut short. */
  damaged?: boolean;
  /** What `setup` left that no ignore rule covers. */
  leftovers?: string[];
  /** The folders, relative to `dir`, that hold only what differs from the same folders of a shared set-up. */
  layers?: { setup: string; folders: string[] };
}

/** Never part of a snapshot, even in a project that has no .gitignore. */
const GENERATED = ["node_modules/", ".venv/", "__pycache__/", ".pytest_cache/"];

/** A pooled checkout. pawl's index for it lies outside, where no process in it can reach. */
export class Tree {
  readonly dir: string;
  readonly path: string;
  /** What `setup` left in its home directory. */
  readonly home: string;
  readonly git: Git;
  readonly #store: Store;
  readonly #foreign: string[];
  readonly #watch: FolderWatch;
  readonly #ignored: IgnoredFiles;
  #state: TreeState;
  /** The commit that the index is known to match exactly, because this process wrote it. */
  #indexed?: string;

  /** `foreign` are paths that pawl puts in the tree and that are not the artefact. */
  constructor(dir: string, store: Store, foreign: string[]) {
    this.dir = dir;
    this.path = join(dir, "tree");
    this.home = join(dir, "home");
    this.#store = store;
    this.#foreign = foreign;
    this.#watch = new FolderWatch(this.path, join(dir, "index"), GENERATED);
    this.git = store.git.with({ GIT_WORK_TREE: this.path, GIT_INDEX_FILE: join(dir, "index") }, this.path);
    this.#ignored = new IgnoredFiles(this.path, this.git, GENERATED, foreign);
    for (const folder of [this.path, this.home]) mkdirSync(folder, { recursive: true });
    remove(join(dir, "index.lock"));
    this.#state = readState(dir);
  }

  get state(): Readonly<TreeState> {
    return this.#state;
  }

  update(change: TreeState): void {
    this.#state = { ...this.#state, ...change };
    writeOver(join(this.dir, "state.json"), JSON.stringify(this.#state));
  }

  /** With no room to note that, the state is removed, and a tree that has none is laid out afresh. */
  markDamaged(): void {
    try {
      this.update({ damaged: true });
    } catch {
      remove(join(this.dir, "state.json"));
    }
  }

  /** The index now holds this commit, and unless `dirty` so do the files. */
  settle(commit: string, { dirty }: { dirty: boolean }): void {
    this.update({ commit, dirty });
    this.#indexed = commit;
  }

  get #checkout(): Checkout {
    return { store: this.#store, path: this.path, index: join(this.dir, "index") };
  }

  /** Makes the files those of `commit`. Ignored files stay. */
  moveTo(commit: string): Promise<void> {
    return this.#retryWithAccess(() => this.#moveTo(commit));
  }

  async #moveTo(commit: string): Promise<void> {
    const { commit: from, dirty } = this.#state;
    if (from === commit && !dirty) return;
    const indexed = this.#indexed;
    this.#indexed = undefined;
    this.update({ dirty: true });
    const changes = from ? await this.#store.changes(from, commit) : [];
    const small =
      from && !dirty && indexed === from ? laySmallChange(this.#checkout, changes, commit.length) : "untouched";
    const reset = (): Promise<Buffer> => this.git.bytes(["read-tree", "--reset", "-u", commit]);
    // A clean tree is told only what changed; --reset would look at every file.
    if (small === "untouched" && from && !dirty)
      await this.git.bytes(["read-tree", "-m", "-u", from, commit]).catch(reset);
    else if (small !== "laid") await reset();
    if (dirty || small === "spoiled")
      await this.git.bytes(["clean", "-ffdq", ...this.#excludes().flatMap((pattern) => ["-e", pattern])]);
    // Python trusts a .pyc whose source has the same size and second, as after a quick rollback.
    for (const { path } of changes)
      if (path.endsWith(".py")) removeInside(this.path, join(dirname(path), "__pycache__"));
    this.settle(commit, { dirty: false });
  }

  /** Removes every file that is not in the commit, and empties the home. */
  async wipe(): Promise<void> {
    await this.#retryWithAccess(async () => {
      for (const path of await this.untracked({ ignored: true })) removeInside(this.path, path);
    });
    makeEmpty(this.home);
    if (this.#state.layers) this.update({ layers: undefined });
  }

  /** Gives back the disk that a process filled, with whatever `setup` had left. */
  async emptyIfOverfilled(): Promise<void> {
    if (!this.#state.overfilled) return;
    this.update({ setup: undefined, dirty: true });
    await this.wipe();
    await this.moveTo(this.#state.commit ?? "");
    this.update({ overfilled: undefined });
  }

  /** Where the checks that run here keep their `cache` folders. */
  get caches(): string {
    return join(this.dir, "caches");
  }

  /** Where overlays keep their own files while a process runs. */
  get overlayScratch(): string {
    return join(this.dir, "overlays");
  }

  plantGit(objects: string): void {
    const rules = readFileSync(join(this.#store.path, "info/exclude"), "utf8");
    const commit = this.#state.commit ?? "";
    plantGit(this.path, this.#store, {
      commit,
      index: join(this.dir, "index"),
      objects,
      excludes: [rules, ...this.#excludes()],
    });
  }

  /** Untracked files and folders, whether or not they are `ignored`. */
  async untracked({ ignored }: { ignored: boolean }): Promise<string[]> {
    const fields = await this.git.fields([
      "ls-files",
      "-z",
      "--others",
      "--directory",
      ...(ignored ? [] : ["--exclude-standard"]),
    ]);
    return fields.map((raw) => decode(raw).replace(/\/$/, ""));
  }

  /** What the step that was just captured wrote where git ignores it. */
  newlyIgnored(): Promise<IgnoredWrite[]> {
    return this.#ignored.writtenAfter(lookAt(join(this.dir, "state.json"))?.mtimeMs ?? 0);
  }

  rulesThatIgnore(paths: string[]): Promise<[path: string, rule: string][]> {
    return this.#ignored.rulesFor(paths);
  }

  /** The files as a git tree. The index stays as it is, so that the snapshot still sees all of a session's change. */
  preview(most?: LargestChange, { isInUse = false } = {}): Promise<string> {
    const index = join(this.dir, isInUse ? "running-index" : "preview-index");
    const staging = { ...this.#staging, git: this.git.with({ GIT_INDEX_FILE: index }), isInUse };
    const write = async (): Promise<string> => {
      for (const path of [index, `${index}.lock`]) remove(path);
      copyIndex(join(this.dir, "index"), index);
      await stage(staging, await checkSize(staging, most, await scan(staging)));
      return staging.git.text(["write-tree"]);
    };
    return isInUse ? write() : this.#retryWithAccess(write);
  }

  /** Makes the files those of a git tree, as if a process had changed them. */
  layOut(tree: string): Promise<void> {
    this.#indexed = undefined;
    return this.#retryWithAccess(async () => {
      await stage(this.#staging, await scan(this.#staging));
      await this.git.bytes(["read-tree", "--reset", "-u", tree]);
      await this.git.bytes(["read-tree", "--reset", this.#state.commit ?? ""]);
    });
  }

  /** The files as a git tree, and how that differs from a snapshot. The index is brought up to them. */
  capture(from: Snapshot, most?: LargestChange): Promise<Captured> {
    return this.#retryWithAccess(async () => {
      const indexed = this.#indexed;
      this.#indexed = undefined;
      const excluded = (path: string, isFolder: boolean): boolean =>
        (isFolder && GENERATED.includes(`${basename(path)}/`)) || this.#notTheArtefact.includes(path);
      const edited = findChanges(this.#checkout, from.tree.length, excluded);
      const differing = edited ?? (await scan(this.#staging, this.#watch));
      if (edited) this.#ignored.knowNone();
      // A file that is gone may have been moved with its folder, which leaves its own times as they were.
      else if (differing.gone.length > 0 || !this.#watch.sawOnly(differing.present)) this.#ignored.forget();
      const found = await checkSize(this.#staging, most, differing);
      const small = indexed === from.commit ? await takeSmallChange(this.#checkout, from.tree, found) : undefined;
      if (small) return small;
      await stage(this.#staging, found);
      return this.written(from);
    });
  }

  /** The index as a git tree, and how that differs from a snapshot. */
  async written(from: Snapshot): Promise<Captured> {
    const tree = await this.git.text(["write-tree"]);
    return { tree, changes: tree === from.tree ? [] : await this.#store.git.changes(from.tree, tree) };
  }

  /** If the task fails, restores the permissions that a process may have removed, and tries once more. */
  async #retryWithAccess<Result>(task: () => Promise<Result>): Promise<Result> {
    try {
      return await task();
    } catch (error) {
      if (!regainAccess(Buffer.from(this.path))) throw error;
      return task();
    }
  }

  get #staging(): Staging {
    return { git: this.git, root: this.path, excludes: this.#excludes() };
  }

  get #notTheArtefact(): string[] {
    return [...this.#foreign, ...(this.#state.leftovers ?? [])];
  }

  /** Given on the command line, where a .gitignore in the tree cannot overrule them. */
  #excludes(): string[] {
    return [...GENERATED, ...this.#notTheArtefact.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`)];
  }
}

export function readState(dir: string): TreeState {
  try {
    return JSON.parse(readFileSync(join(dir, "state.json"), "utf8")) as TreeState;
  } catch {
    return { dirty: true };
  }
}

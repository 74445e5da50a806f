import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Snapshot } from "../workflow/nouns.ts";
import { type LargestChange, tooLarge } from "./change-size.ts";
import { lookAt, makeEmpty, rawPath, regainAccess, remove, removeInside, writeOver } from "./files.ts";
import { decode, type Git, joined } from "./git.ts";
import { glance } from "./small-change/glance.ts";
import { type Checkout, type Found, laySmallChange, takeSmallChange } from "./small-change/small-change.ts";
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
  /** Set once a process was ended for how much it wrote here. */
  overfilled?: boolean;
  /** What `setup` left that no ignore rule covers. */
  leftovers?: string[];
}

/** Never part of a snapshot, even in a project that has no .gitignore. */
const GENERATED = ["node_modules/", ".venv/", "__pycache__/", ".pytest_cache/"];
/** Marks a folder as generated too. Cargo puts one in `target`, a name that other projects use for source. */
const CACHE_TAG = "CACHEDIR.TAG";

/** A pooled checkout. pawl's index for it lies outside, where no process in it can reach. */
export class Tree {
  readonly dir: string;
  readonly path: string;
  /** What `setup` left in its home directory. */
  readonly home: string;
  readonly git: Git;
  readonly #store: Store;
  readonly #foreign: string[];
  #state: TreeState;
  /** The commit that the index holds to the letter, if this process has seen to it. */
  #indexed?: string;

  /** `foreign` are paths that pawl puts in the tree and that are not the artefact. */
  constructor(dir: string, store: Store, foreign: string[]) {
    this.dir = dir;
    this.path = join(dir, "tree");
    this.home = join(dir, "home");
    this.#store = store;
    this.#foreign = foreign;
    this.git = store.git.with({ GIT_WORK_TREE: this.path, GIT_INDEX_FILE: join(dir, "index") }, this.path);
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
    return this.#despiteModes(() => this.#moveTo(commit));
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
    await this.#despiteModes(async () => {
      for (const path of await this.untracked({ ignored: true })) removeInside(this.path, path);
    });
    makeEmpty(this.home);
  }

  /** Gives back the disk that a process filled, with whatever `setup` had left. */
  async emptyIfOverfilled(): Promise<void> {
    if (!this.#state.overfilled) return;
    this.update({ setup: undefined, dirty: true });
    await this.wipe();
    await this.moveTo(this.#state.commit ?? "");
    this.update({ overfilled: undefined });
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

  /** What the step that holds the tree wrote where git ignores it, and so lost. A folder stands for all that is in it. */
  async newlyIgnored(): Promise<string[]> {
    if (!lookAt(join(this.path, ".gitignore"))) return [];
    const since = lookAt(join(this.dir, "state.json"))?.mtimeMs ?? 0;
    const fields = await this.git.fields([
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ]);
    const expected = (path: string): boolean =>
      GENERATED.includes(`${basename(path)}/`) || this.#foreign.includes(path.replace(/\/$/, ""));
    return fields
      .map(decode)
      .filter((path) => !expected(path) && (lookAt(join(this.path, path))?.mtimeMs ?? 0) > since);
  }

  /**
   * Brings the index up to the files. This is `git add -A` by hand,
   * because that would enter a repository nested in the tree and obey its config.
   */
  stageAll(most?: LargestChange): Promise<void> {
    this.#indexed = undefined;
    return this.#despiteModes(async () => this.#stage(await this.#within(most, await this.#scan())));
  }

  /** The files as a git tree, and how that differs from a snapshot. The index is brought up to them. */
  capture(from: Snapshot, most?: LargestChange): Promise<Captured> {
    return this.#despiteModes(async () => {
      const indexed = this.#indexed;
      this.#indexed = undefined;
      const excluded = (path: string, isFolder: boolean): boolean =>
        (isFolder && GENERATED.includes(`${basename(path)}/`)) || this.#notTheArtefact.includes(path);
      const found = await this.#within(
        most,
        glance(this.#checkout, from.tree.length, excluded) ?? (await this.#scan()),
      );
      const small = indexed === from.commit ? await takeSmallChange(this.#checkout, from.tree, found) : undefined;
      if (small) return small;
      await this.#stage(found);
      return this.written(from);
    });
  }

  /** The index as a git tree, and how that differs from a snapshot. */
  async written(from: Snapshot): Promise<Captured> {
    const tree = await this.git.text(["write-tree"]);
    return { tree, changes: tree === from.tree ? [] : await this.#store.git.changes(from.tree, tree) };
  }

  /** A process may have left a file unreadable or a folder read-only. Looking costs a walk, so it waits for a failure. */
  async #despiteModes<Result>(task: () => Promise<Result>): Promise<Result> {
    try {
      return await task();
    } catch (error) {
      if (!regainAccess(Buffer.from(this.path))) throw error;
      return task();
    }
  }

  /** Throws for a change that is too large, before any of it is stored. */
  async #within(most: LargestChange | undefined, found: Found): Promise<Found> {
    if (!most || !tooLarge(this.path, found.present, most)) return found;
    // Some of them may only have been touched.
    await this.git.attempt(["update-index", "-q", "--refresh"]);
    const changed = await this.#scan();
    const error = tooLarge(this.path, changed.present, most);
    if (error) throw error;
    return changed;
  }

  async #scan(): Promise<Found> {
    const [differing, added] = await Promise.all([
      this.git.fields(["diff-files", "--name-status", "-z"]),
      this.#newFiles(),
    ]);
    const [gone, present] = [[] as string[], added];
    for (let at = 0; at < differing.length; at += 2) {
      const raw = differing[at + 1] ?? "";
      const stats = differing[at] === "D" ? undefined : lookAt(rawPath(this.path, raw));
      (stats?.isFile() || stats?.isSymbolicLink() ? present : gone).push(raw);
    }
    return { present, gone };
  }

  async #stage({ present, gone }: Found): Promise<void> {
    if (gone.length > 0)
      await this.git.bytes(["update-index", "--force-remove", "-z", "--stdin"], { input: joined(gone) });
    // Until a file is out of the index, git does not list a repository that has taken its name.
    const all = gone.length > 0 ? [...new Set([...present, ...(await this.#newFiles())])] : present;
    if (all.length > 0)
      await this.git.bytes(["update-index", "--add", "--replace", "-z", "--stdin"], { input: joined(all) });
  }

  /** A nested repository loses its `.git`, and its files count like any others. */
  async #newFiles(): Promise<string[]> {
    const excludes = this.#excludes().map((pattern) => `--exclude=${pattern}`);
    const names = await this.git.fields(["ls-files", "-z", "--others", "--exclude-standard", ...excludes]);
    const nested = names.filter((raw) => raw.endsWith("/") && existsSync(join(this.path, decode(raw), ".git")));
    for (const raw of nested) removeInside(this.path, join(decode(raw), ".git"));
    if (nested.length > 0) return this.#newFiles();
    const caches = names.filter((raw) => raw.endsWith(`/${CACHE_TAG}`)).map((raw) => `${dirname(raw)}/`);
    return names.filter(
      (raw) => !raw.endsWith("/") && basename(raw) !== ".git" && !caches.some((folder) => raw.startsWith(folder)),
    );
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

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Snapshot } from "../sdk/nouns.ts";
import type { Merged } from "../sdk/protocol.ts";
import { lookAt, remove, writeWhole } from "./files.ts";
import { type Change, type Commit, decode, type EntryEdit, encode, Git, type GitOptions, joined } from "./git.ts";
import { mergeTrees } from "./merge-trees.ts";
import { endHistoryAt, type Lender, ObjectSource, PARTIAL_MARK } from "./object-source.ts";
import { type Capture, type Identity, identityEnv, type Repository } from "./repository.ts";
import type { SharedHistory } from "./shared-history.ts";
import { commitBody, LooseObjects } from "./small-change/objects.ts";

/** Blobs here are the bytes on disk, whatever a .gitattributes in the tree asks for. */
export const NO_CONVERSIONS = "* -text -eol -filter -ident -working-tree-encoding\n";

/** None of the user's settings apply. Refs are files, whatever git's default, since snapshots are looked up as files. */
const SEALED = {
  LC_ALL: "C",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_DEFAULT_REF_FORMAT: "files",
};

/** In a store: the start's tags in the format of `packed-refs`, and the annotated ones' objects. They are not its refs. */
export const TAG_FILES = { refs: "tags", objects: "tags.pack" };

const CONFIG = {
  "core.fsync": "loose-object,pack,pack-metadata",
  "core.fsyncMethod": "batch",
  "core.hooksPath": "/dev/null",
  "core.quotePath": "false",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

const OBJECT_ID = /^[0-9a-f]{40,64}$/;
const READS_KEPT = { max: 1000, maxSize: 2 * 2 ** 20, maxEntrySize: 2 ** 18 };

/** Files as a git tree, and how that differs from a snapshot. */
export interface Captured {
  tree: string;
  changes: Change[];
}

/** A run's own bare repository: what its start reaches, and its snapshots. No agent can write to it. */
export class Store {
  readonly path: string;
  readonly git: Git;
  readonly identity: Identity;
  #plain?: boolean;
  #tags?: string;
  /** The latest snapshot's changes are cached, because they are nearly always asked for next. */
  #latestStep?: { from: string; to: string; changes: Change[] };
  /** The judge reads the same few objects many times in a lap, and starting git costs far more than the reading. */
  readonly #reads = new LRUCache<string, Buffer>({ ...READS_KEPT, sizeCalculation: (bytes) => bytes.length + 1 });

  constructor(path: string, identity: Identity, env: NodeJS.ProcessEnv) {
    this.path = path;
    this.identity = identity;
    const sealed = { PATH: env.PATH, ...SEALED };
    const lead = Object.entries(CONFIG).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    this.git = new Git(path, { ...sealed, ...identityEnv(identity), GIT_DIR: path, GIT_LITERAL_PATHSPECS: "1" }, lead);
  }

  get objects(): string {
    return join(this.path, "objects");
  }

  /** Whether the file system keeps names and modes as they are given. git found that out when it made the store. */
  get isPlain(): boolean {
    const oddity = /filemode = false|symlinks = false|ignorecase = true|precomposeunicode = true/;
    this.#plain ??= !oddity.test(readFileSync(join(this.path, "config"), "utf8"));
    return this.#plain;
  }

  async create(repository: Pick<Repository, "excludes">, idLength: number): Promise<void> {
    mkdirSync(join(this.path, "info"), { recursive: true });
    await this.git.bytes([
      "init",
      "--quiet",
      "--bare",
      "--template=",
      `--object-format=${idLength === 64 ? "sha256" : "sha1"}`,
    ]);
    writeFileSync(join(this.path, "info/attributes"), NO_CONVERSIONS);
    writeFileSync(join(this.path, "info/exclude"), await repository.excludes());
  }

  /** Copies one commit and its history from another repository, and nothing else of it. */
  fetch(from: string, commit: string): Promise<void> {
    return this.#copy({ commonDir: from }, commit, async () => this.#held());
  }

  /**
   * Like `fetch`, for an empty store, which links to as much of the project's shared history as it may have.
   * `head` is the user's own commit at or under `commit`, up to which the history is shared with later runs.
   */
  fill(from: string, commit: string, history: SharedHistory, head?: string): Promise<void> {
    return this.#copy({ commonDir: from }, commit, async (source) => {
      await history.fill(join(this.objects, "pack"), source, head ?? commit, { share: head !== undefined });
      return [head ?? commit];
    });
  }

  /** `prepare` returns the commits whose history the store already has. */
  async #copy(from: Lender, commit: string, prepare: (source: ObjectSource) => Promise<string[]>): Promise<void> {
    await ObjectSource.use(from, this, async (source) => {
      await source.pack(commit, await prepare(source));
      await source.completeFiles(commit);
    });
    this.hold(commit);
  }

  #held(): string[] {
    const folder = join(this.path, "refs/snapshots");
    return existsSync(folder) ? readdirSync(folder).filter((name) => !name.endsWith(".lock")) : [];
  }

  /**
   * A store from a partial clone lacks old files, so git cannot push its history. This ends the history at `commit`,
   * and returns whether the store then has all that its snapshots reach.
   */
  async makeWhole(commit: string): Promise<boolean> {
    if (!existsSync(join(this.path, PARTIAL_MARK))) return true;
    const isWhole = async (): Promise<boolean> =>
      (await this.git.maybe(["rev-list", "--objects", "--quiet", "--all"])) !== undefined;
    if (await isWhole()) return true;
    await endHistoryAt(this, [commit]);
    return isWhole();
  }

  /** The start's tags, as the text of a `packed-refs` file. */
  get tags(): string | undefined {
    const path = join(this.path, TAG_FILES.refs);
    this.#tags ??= existsSync(path) ? readFileSync(path, "utf8") : undefined;
    return this.#tags;
  }

  /** The user's files as a snapshot: byte for byte what is on disk, with submodules as plain folders. */
  async import(capture: Capture): Promise<Snapshot> {
    const { source: repository } = capture;
    if (!this.has(capture.commit)) await this.#copy(repository, capture.commit, async () => this.#held());
    if (!capture.converts) return { commit: capture.commit, tree: capture.tree };
    const index = join(this.path, "import-index");
    const git = this.git.with({ GIT_INDEX_FILE: index, GIT_WORK_TREE: repository.root }, repository.root);
    remove(index);
    await git.bytes(["read-tree", capture.tree]);
    const submodules = capture.submodules.map(encode);
    await git.stage(
      [...submodules, ...capture.leftOut, ...capture.withheld].map((raw) => ({ raw })),
      capture.tree.length,
    );
    const inner = await Promise.all(capture.submodules.map((path) => submoduleFiles(repository, path)));
    const onDisk = [...capture.files, ...inner.flat()].filter((raw) => lookAt(join(repository.root, decode(raw))));
    await git.bytes(["update-index", "--add", "-z", "--stdin"], { input: joined(onDisk) });
    const tree = await git.text(["write-tree"]);
    remove(index);
    return tree === capture.tree
      ? { commit: capture.commit, tree }
      : this.commit(tree, [capture.commit], "Take the files as they are on disk");
  }

  /** Every snapshot gets a ref, so that nothing that was rolled back is ever collected. */
  async commit(tree: string, parents: string[], message: string): Promise<Snapshot> {
    const objects = new LooseObjects(this.objects, tree.length);
    const commit = objects.add("commit", commitBody(tree, parents, this.identity, message));
    await objects.flush();
    this.hold(commit);
    return { commit, tree };
  }

  /** Makes a commit one of the run's snapshots. */
  hold(commit: string): void {
    writeWhole(join(this.path, "refs/snapshots", commit), `${commit}\n`);
  }

  /** Commits a tree whose changes from its one parent are known. */
  async step(from: Snapshot, { tree, changes }: Captured, message: string): Promise<Snapshot> {
    const snapshot = await this.commit(tree, [from.commit], message);
    this.#latestStep = { from: from.commit, to: snapshot.commit, changes };
    return snapshot;
  }

  async changes(from: string, to: string): Promise<Change[]> {
    const known = this.#latestStep;
    return known?.from === from && known.to === to ? known.changes : this.git.changes(from, to);
  }

  /** What one of the store's own refs points to, if it is there. They are never packed. */
  target(ref: string): string | undefined {
    const path = join(this.path, ref);
    return existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
  }

  /** Whether the run made this commit, or began from it. */
  has(commit: string): boolean {
    return OBJECT_ID.test(commit) && existsSync(join(this.path, "refs/snapshots", commit));
  }

  async holds({ commit, tree }: Snapshot): Promise<boolean> {
    return this.has(commit) && (await this.git.maybe(["rev-parse", `${commit}^{tree}`])) === tree;
  }

  /** A snapshot with some entries set or removed, made without any tree. */
  async edit(from: Snapshot, entries: EntryEdit[], message: string): Promise<Snapshot> {
    const tree = await this.editTree(from.tree, entries);
    return tree === from.tree ? from : this.commit(tree, [from.commit], message);
  }

  async editTree(from: string, entries: EntryEdit[]): Promise<string> {
    const index = join(this.path, `index-${randomUUID()}`);
    const git = this.git.with({ GIT_INDEX_FILE: index });
    try {
      await git.bytes(["read-tree", from]);
      await git.stage(entries, from.length);
      // The user's commits may name files that a partial clone never downloaded.
      return await git.text(["write-tree", "--missing-ok"]);
    } finally {
      remove(index);
    }
  }

  emptyTree(): Promise<string> {
    return this.git.text(["mktree"], { input: "" });
  }

  async snapshot(commit: string): Promise<Snapshot> {
    return { commit, tree: await this.git.text(["rev-parse", `${commit}^{tree}`]) };
  }

  async files(commit: string): Promise<string[]> {
    const listing = await this.#readOnce(commit, ["ls-tree", "-r", "-z", "--name-only", commit]);
    return listing.toString("latin1").split("\0").slice(0, -1).map(decode);
  }

  read(commit: string, path: string, most?: number): Promise<Buffer | undefined> {
    return this.#readOnce(commit, ["cat-file", "blob", `${commit}:${path}`], { most }).catch(() => undefined);
  }

  async modeOf(commit: string, path: string): Promise<string> {
    return `${await this.#readOnce(commit, ["ls-tree", commit, "--", path])}`.slice(0, 6);
  }

  readBlob(blob: string, most?: number): Promise<Buffer> {
    return this.#readOnce(blob, ["cat-file", "blob", blob], { most });
  }

  /** What git prints about an object. That never changes, unless `name` is a ref. */
  async #readOnce(name: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
    const key = JSON.stringify([args, options.most]);
    const bytes = this.#reads.get(key) ?? (await this.git.bytes(args, options));
    if (OBJECT_ID.test(name)) this.#reads.set(key, bytes);
    return bytes;
  }

  writeBlob(input: string | Buffer): Promise<string> {
    return this.git.text(["hash-object", "-w", "--stdin"], { input });
  }

  async search(commit: string, ending: string, pattern: string): Promise<string[]> {
    const args = ["grep", "-lzE", pattern, commit, "--", `*${ending}`];
    const found = await this.#readOnce(commit, args, { env: { GIT_LITERAL_PATHSPECS: "0" } }).catch(() => "");
    return `${found}`.split("\0").flatMap((name) => name.slice(commit.length + 1) || []);
  }

  async history(from: string, to: string, { firstParent = false } = {}): Promise<Commit[]> {
    if (from === to) return [];
    const order = firstParent ? "--first-parent" : "--topo-order";
    const text = await this.git.text(["log", "-z", "--reverse", order, "--format=%H %T %P%n%B", to, `^${from}`]);
    return text.split("\0").flatMap((record) => {
      const [ids = "", ...lines] = record.split("\n");
      const [commit, tree = "", ...parents] = ids.split(" ").filter(Boolean);
      return commit ? { commit, tree, parents, message: lines.join("\n").trimEnd() } : [];
    });
  }

  /** The change from `base` to `theirs`, made again on `ours`. Nothing else of their history comes with it. */
  async replay(ours: Snapshot, theirs: Snapshot, base: Snapshot): Promise<Merged> {
    const { tree, conflicts } = await mergeTrees(this.git, base.commit, ours.tree, theirs.tree);
    if (conflicts.length > 0) return { outcome: "conflict", paths: conflicts };
    const message = await this.git.text(["log", "-1", "--format=%B", theirs.commit]);
    return { outcome: "merged", snapshot: tree === ours.tree ? ours : await this.commit(tree, [ours.commit], message) };
  }

  async merge(ours: Snapshot, theirs: Snapshot): Promise<Merged> {
    const { tree, conflicts } = await this.git.merge(ours.commit, theirs.commit);
    if (conflicts.length > 0) return { outcome: "conflict", paths: conflicts };
    const same = [ours, theirs].find((side) => side.tree === tree);
    return {
      outcome: "merged",
      snapshot: same ?? (await this.commit(tree, [ours.commit, theirs.commit], "Merge parallel work")),
    };
  }
}

async function submoduleFiles(repository: Repository, path: string): Promise<string[]> {
  const root = join(repository.root, path);
  if (!existsSync(join(root, ".git"))) return [];
  const listed = await repository.git
    .with({}, root)
    .fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const files = listed.map((raw) => `${encode(path)}/${raw.replace(/\/$/, "")}`);
  const isFolder = (raw: string): boolean => lookAt(join(repository.root, decode(raw)))?.isDirectory() ?? false;
  const nested = await Promise.all(files.filter(isFolder).map((raw) => submoduleFiles(repository, decode(raw))));
  return [...files.filter((raw) => !isFolder(raw)), ...nested.flat()];
}

import { type HostOptions, type HostResult, runOnHost } from "../sandbox/host.ts";

export type GitOptions = Pick<HostOptions, "input" | "output" | "most" | "env">;

/** A path that differs between two trees. `blob` is absent where the path is. */
export interface Change {
  path: string;
  /** The name's bytes, one a character: not every name is UTF-8. */
  raw: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

export interface TreeEntry {
  mode: string;
  blob: string;
}

/** Sets the file of this raw name, or removes it if there is no `entry`. */
export type EntryEdit = { raw: string; entry?: TreeEntry };

export interface Commit {
  commit: string;
  tree: string;
  parents: string[];
  message: string;
}

/** A fetch between two folders of this machine that does nothing else: no tags, hooks, submodules or housekeeping. */
export const LOCAL_FETCH = {
  settings: [
    ...["protocol.version=2", "protocol.file.allow=always", "core.hooksPath=/dev/null"],
    ...["gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false"],
  ].flatMap((setting) => ["-c", setting]),
  args: ["fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"],
};

/** For a command that reaches a remote. Nobody may be there to type a password. */
export const NO_PROMPT = { env: { GIT_TERMINAL_PROMPT: "0" } };

/** Without a timeout, a FIFO named .gitignore would block git, and so the run, for ever. */
const TIMEOUT = 30 * 60_000;

/** git with a fixed folder, environment and leading arguments. */
export class Git {
  readonly #cwd: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #lead: string[];

  constructor(cwd: string, env: NodeJS.ProcessEnv, lead: string[] = []) {
    this.#cwd = cwd;
    this.#env = env;
    this.#lead = lead;
  }

  with(env: NodeJS.ProcessEnv, cwd = this.#cwd, lead: string[] = []): Git {
    return new Git(cwd, { ...this.#env, ...env }, [...this.#lead, ...lead]);
  }

  attempt(args: string[], { env, ...streams }: GitOptions = {}): Promise<HostResult> {
    const options = { cwd: this.#cwd, env: { ...this.#env, ...env }, ...streams, timeout: TIMEOUT };
    return runOnHost("git", [...this.#lead, ...args], options);
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const { code, stdout, stderr } = await this.attempt(args, options);
    if (code !== 0) throw new Error(`git ${args[0]} exited ${code}: ${stderr.trim()}`);
    return stdout;
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return `${await this.bytes(args, options)}`.trimEnd();
  }

  /** `undefined` when git exits non-zero. */
  async maybe(args: string[], options?: GitOptions): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(args, options);
    return code === 0 ? `${stdout}`.trimEnd() : undefined;
  }

  /** The fields of `-z` output, as raw names. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString("latin1").split("\0").slice(0, -1);
  }

  async changes(from: string, to: string): Promise<Change[]> {
    const fields = await this.fields(["diff-tree", "-r", "-z", "--no-renames", from, to]);
    const entry = (mode = "", blob = ""): TreeEntry | undefined => (/^0+$/.test(blob) ? undefined : { mode, blob });
    const changes: Change[] = [];
    for (let at = 0; at < fields.length; at += 2) {
      const [oldMode, newMode, oldBlob, newBlob] = (fields[at] ?? "").slice(1).split(" ");
      const raw = fields[at + 1] ?? "";
      changes.push({ path: decode(raw), raw, before: entry(oldMode, oldBlob), after: entry(newMode, newBlob) });
    }
    return changes;
  }

  /** Sets or removes entries of the index without looking at any file. */
  async stage(entries: EntryEdit[], idLength: number): Promise<void> {
    if (entries.length === 0) return;
    await this.bytes(["update-index", "-z", "--index-info"], { input: indexInfo(entries, idLength) });
  }

  /** A three-way merge of two commits. With conflicts, `tree` holds conflict markers. */
  async merge(ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] }> {
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
    const { code, stdout, stderr } = await this.attempt(args);
    const [tree = "", ...conflicts] = `${stdout}`.split("\0").filter(Boolean);
    if (code > 1 || !tree) throw new Error(`git merge-tree exited ${code}: ${stderr.trim()}`);
    return { tree, conflicts: code === 1 && conflicts.length === 0 ? ["(a renamed folder)"] : conflicts };
  }

  commit(tree: string, parents: string[], message: string, { sign = false } = {}): Promise<string> {
    const args = ["commit-tree", ...(sign ? ["-S"] : []), tree, ...parents.flatMap((parent) => ["-p", parent])];
    return this.text(args, { input: `${message}\n` });
  }
}

/** The input by which `git update-index -z --index-info` sets or removes these entries. */
export function indexInfo(entries: EntryEdit[], idLength: number): Buffer {
  const removal = `0 ${"0".repeat(idLength)}`;
  return joined(entries.map(({ raw, entry }) => `${entry ? `${entry.mode} ${entry.blob}` : removal}\t${raw}`));
}

/** A path as git's raw name: its bytes, one a character. */
export function encode(path: string): string {
  return Buffer.from(path).toString("latin1");
}

export function decode(raw: string): string {
  return Buffer.from(raw, "latin1").toString();
}

/** Raw names as input for `-z`. */
export function joined(raws: string[]): Buffer {
  return Buffer.from(raws.map((raw) => `${raw}\0`).join(""), "latin1");
}

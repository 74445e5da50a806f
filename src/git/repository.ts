import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Problem } from "../sandbox/sandbox.ts";
import { temporaryFolder } from "../sandbox/temporary.ts";
import { copyIndex, writeWhole } from "./files.ts";
import { decode, encode, Git, joined } from "./git.ts";
import { clearFlags } from "./index-flags.ts";
import { mayHoldSecrets } from "./secret-files.ts";
import { MOST_SCANNED, secretValuesIn } from "./secret-scan.ts";
import { leftOutFiles } from "./sparse.ts";
import { decodeText } from "./text.ts";

export interface Identity {
  name: string;
  email: string;
}

/** The user's files as they are on disk, as a commit that no ref names. */
export interface Capture {
  commit: string;
  tree: string;
  /** What has the commit, and the files. */
  source: Repository;
  /** Absent in a repository with no commit. */
  head?: string;
  /** When it was begun. */
  time: number;
  /** Raw names. */
  files: string[];
  submodules: string[];
  /** Raw names of what a sparse checkout leaves off the disk. They are in the commit, and not among `files`. */
  leftOut: string[];
  /** Raw names of the tracked files whose changes were not taken. They are in the commit as staged, and not among `files`. */
  withheld: string[];
  /** Whether the disk may differ from the commit: line endings, LFS and other filters, submodules, or files left out. */
  converts: boolean;
}

const OLDEST_GIT = [2, 38] as const;
const REDIRECTS = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

export function identityEnv({ name, email }: Identity): NodeJS.ProcessEnv {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

export async function gitProblem(env: NodeJS.ProcessEnv): Promise<Problem | undefined> {
  const version = await new Git("/", env).maybe(["--version"]);
  const [major = 0, minor = 0] = (version?.match(/(\d+)\.(\d+)/)?.slice(1) ?? []).map(Number);
  if (major > OLDEST_GIT[0] || (major === OLDEST_GIT[0] && minor >= OLDEST_GIT[1])) return undefined;
  const problem = version ? `${version} is too old` : "git is not on the PATH";
  return { problem, fix: `Install git ${OLDEST_GIT.join(".")} or later.` };
}

/** The user's repository. Its own settings and filters apply here, and its hooks never run. */
export class Repository {
  readonly root: string;
  /** Shared by all of its linked worktrees. */
  readonly commonDir: string;
  readonly git: Git;
  readonly env: NodeJS.ProcessEnv;
  /** A folder of pawl's own, which takes the objects that git would store in the repository. */
  readonly quarantine?: string;

  constructor(root: string, commonDir: string, env: NodeJS.ProcessEnv, quarantine?: string) {
    this.quarantine = quarantine;
    this.root = root;
    this.commonDir = commonDir;
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => !REDIRECTS.includes(name)));
    const lead = ["-c", "core.hooksPath=/dev/null", "-c", "core.safecrlf=false", "-c", "core.splitIndex=false"];
    this.git = new Git(root, { ...this.env, GIT_OPTIONAL_LOCKS: "0", GIT_OBJECT_DIRECTORY: quarantine }, lead);
  }

  /** Lends the repository for reading the user's files without storing them there, since they may hold a secret. */
  async inQuarantine<Result>(use: (repository: Repository) => Promise<Result>): Promise<Result> {
    const folder = temporaryFolder();
    try {
      writeWhole(join(folder, "info/alternates"), `${join(this.commonDir, "objects")}\n`);
      return await use(new Repository(this.root, this.commonDir, this.env, folder));
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  static async find(cwd: string, env: NodeJS.ProcessEnv): Promise<Repository | Problem> {
    const { code, stdout, stderr } = await new Git(cwd, env).attempt([
      "rev-parse",
      "--show-toplevel",
      "--git-common-dir",
    ]);
    const [root, commonDir] = `${stdout}`.split("\n");
    if (code === 0 && root && commonDir)
      return new Repository(realpathSync(root), realpathSync(resolve(cwd, commonDir)), env);
    if (code === 127) return { problem: "git is not on the PATH", fix: "Install git." };
    if (/dubious ownership|unknown repository extension/.test(stderr))
      return { problem: `git refuses ${cwd}`, fix: stderr.trim() };
    return {
      problem: `${cwd} is not in a git repository`,
      fix: "Go to your project, or start one here with: git init",
    };
  }

  /** Who the user commits as; pawl itself where git knows nobody. */
  async identity(): Promise<Identity> {
    const [, name, email] = (await this.git.maybe(["var", "GIT_AUTHOR_IDENT"]))?.match(/^(.+) <(.*)>/) ?? [];
    return { name: name ?? "pawl", email: email ?? "pawl@localhost" };
  }

  /** The current branch; none on a detached HEAD. */
  branch(): Promise<string | undefined> {
    return this.git.maybe(["symbolic-ref", "--quiet", "--short", "HEAD"]);
  }

  /** Whether the user has git sign their commits. */
  async signsCommits(): Promise<boolean> {
    return (await this.git.maybe(["config", "--bool", "commit.gpgSign"])) === "true";
  }

  /** The folder of this worktree's own HEAD and index. */
  async gitDir(): Promise<string> {
    return resolve(this.root, await this.git.text(["rev-parse", "--git-dir"]));
  }

  resolve(name: string): Promise<string | undefined> {
    return this.git.maybe(["rev-parse", "--quiet", "--verify", name]);
  }

  /** Lends git with a copy of the user's index, so that the real one is never written. */
  async withScratchIndex<Result>(use: (git: Git) => Promise<Result>): Promise<Result> {
    const folder = temporaryFolder();
    try {
      copyIndex(resolve(this.root, await this.git.text(["rev-parse", "--git-path", "index"])), join(folder, "index"));
      return await use(
        this.git.with({ GIT_INDEX_FILE: join(folder, "index") }, this.root, ["-c", "index.sparse=false"]),
      );
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** The unstaged changes to the tracked files `without` are left on the disk. */
  capture(identity: Identity, without: string[] = []): Promise<Capture> {
    const time = Date.now();
    const withheld = without.map(encode);
    return this.withScratchIndex(async (git) => {
      await clearFlags(git, this.root);
      const [head, headTree, settings, sparse] = await Promise.all([
        this.resolve("HEAD"),
        this.resolve("HEAD^{tree}"),
        git.maybe(["config", "--get-regexp", "^core\\.(autocrlf|attributesfile)$"]),
        git.maybe(["config", "--bool", "core.sparseCheckout"]),
        this.#addUsersWork(git, withheld),
      ]);
      const [tree, staged] = await Promise.all([git.text(["write-tree"]), git.fields(["ls-files", "--stage", "-z"])]);
      const name = (line: string): string => line.slice(line.indexOf("\t") + 1);
      const leftOut = sparse === "true" ? await leftOutFiles(git, this.root) : [];
      const absent = new Set([...leftOut, ...withheld]);
      const files = staged
        .filter((line) => !line.startsWith("160000"))
        .map(name)
        .filter((raw) => !absent.has(raw));
      const submodules = staged.filter((line) => line.startsWith("160000")).map((line) => decode(name(line)));
      const attributes =
        files.some((raw) => raw.endsWith(".gitattributes")) || existsSync(join(this.commonDir, "info/attributes"));
      const converts =
        attributes ||
        submodules.length > 0 ||
        absent.size > 0 ||
        /autocrlf (?!false)|attributesfile/.test(settings ?? "");
      const commit =
        head && tree === headTree
          ? head
          : await git
              .with(identityEnv(identity))
              .commit(tree, head ? [head] : [], "Add what was uncommitted when the run began");
      return { commit, tree, source: this, head, time, files, submodules, leftOut, withheld, converts };
    });
  }

  async #addUsersWork(git: Git, withheld: string[]): Promise<void> {
    // git refuses to exclude a path that it would ignore, as a tracked one may be. A file may have left the index since.
    for (const raw of withheld)
      await git.attempt(["update-index", "--assume-unchanged", "-z", "--stdin"], { input: joined([raw]) });
    const { secrets, folders } = await this.#neverCaptured();
    const paths = [".", ...[...secrets, ...folders].map((raw) => `:(exclude,literal)${raw}`)];
    await git.bytes(["add", "--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"], {
      input: joined(paths),
      env: { GIT_LITERAL_PATHSPECS: "0" },
    });
  }

  /** Raw names of the files with secrets, such as `.env.local`, that the user has neither added to git nor ignored. */
  async untrackedSecrets(): Promise<string[]> {
    return (await this.#neverCaptured()).secrets;
  }

  /**
   * The `folders` are virtual environments, which did not ignore themselves before Python 3.13, and repositories that have
   * no commit yet, which git refuses to add.
   */
  async #neverCaptured(): Promise<{ secrets: string[]; folders: string[] }> {
    const untracked = await this.git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
    const environments = untracked
      .flatMap((raw) => /^(.+\/)pyvenv\.cfg$/.exec(raw)?.[1] ?? [])
      .filter((folder) => untracked.includes(`${folder}bin/python`));
    const files = untracked.filter((raw) => !raw.endsWith("/") && !environments.some((one) => raw.startsWith(one)));
    const secrets: string[] = [];
    for (const [index, raw] of files.entries())
      if (mayHoldSecrets(raw) || (index < MOST_SCANNED && (await secretValuesIn(this.root, decode(raw))).length > 0))
        secrets.push(raw);
    const folders = [...environments];
    for (const raw of untracked.filter((one) => one.endsWith("/")))
      if (!(await this.git.maybe(["-C", decode(raw), "rev-parse", "--quiet", "--verify", "HEAD"]))) folders.push(raw);
    return { secrets, folders };
  }

  /** The ignore rules that live outside the tree. */
  async excludes(): Promise<string> {
    const configured = await this.git.maybe(["config", "--path", "core.excludesFile"]);
    const usual = join(this.env.XDG_CONFIG_HOME ?? join(this.env.HOME ?? "/", ".config"), "git/ignore");
    const files = [configured ?? usual, join(this.commonDir, "info/exclude")].filter((path) => existsSync(path));
    return files.map((path) => `${readFileSync(path, "utf8")}\n`).join("");
  }

  /** Ignored files and folders, the latter with a final slash. */
  async ignored(): Promise<string[]> {
    return (
      await this.git.fields(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
    ).map(decode);
  }

  /** The ignored files that `.worktreeinclude` asks for. That file is read from the `trusted` folder. */
  async included(trusted = this.root): Promise<string[]> {
    if (!existsSync(join(trusted, ".worktreeinclude"))) return [];
    const text = decodeText(readFileSync(join(trusted, ".worktreeinclude")));
    const patterns = text
      .split(/\r?\n/)
      .map((line) => line.trimEnd())
      .filter((line) => line && !line.startsWith("#"));
    if (patterns.length === 0) return [];
    const args = ["ls-files", "-z", "--others", "--ignored", ...patterns.map((pattern) => `--exclude=${pattern}`)];
    return (await this.git.fields(args)).map(decode).filter((path) => !path.endsWith("/"));
  }
}

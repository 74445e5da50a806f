/**
 * A merge changes the user's index, their files and their branch, in that order, and happens whole or not at all.
 * Its plan is written down first. Until the branch has moved, a failure undoes it, and after a kill the next merge does.
 */
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { digest } from "../git/digest.ts";
import { lookAt, rawPath, writeWhole } from "../git/files.ts";
import { type Change, indexInfo, joined } from "../git/git.ts";
import { type Flagged, flaggedIn } from "../git/index-flags.ts";
import { whileLocked } from "../git/lock.ts";
import { clearOwnLocks, notingLocks, refLocks } from "../git/own-locks.ts";
import type { Repository } from "../git/repository.ts";
import { prepareSwaps, removeSwapFolder, type Swap, swap, swapBack } from "./file-swap.ts";
import { untrackedInTheWay } from "./obstacles.ts";

export interface Merge {
  files: Change[];
  /** What has the contents of `files`. */
  source: Repository;
  index: Change[];
  /** Absent in a repository with no commit. */
  head?: string;
  /** The branch that the user was on, and when their files were read. */
  branch?: string;
  time: number;
  /** Absent where all of the change stays uncommitted. */
  newHead?: string;
}

interface Plan extends Pick<Merge, "index" | "head"> {
  /** The folder of new and old files, in the checkout so that it is on the same disk. */
  folder: string;
  swaps: Swap[];
  flagged: Flagged;
}

/** One worktree of the user's, as merges see it. */
export class Merger {
  readonly #repository: Repository;
  readonly #gitDir: string;
  readonly #plan: string;
  readonly #locks: string;

  private constructor(repository: Repository, gitDir: string, project: string) {
    this.#repository = repository;
    this.#gitDir = gitDir;
    this.#plan = join(project, "merges", digest(relative(repository.commonDir, gitDir)));
    this.#locks = `${this.#plan}.locking`;
  }

  /** `project` is the folder that pawl keeps for this repository. */
  static async of(repository: Repository, project: string): Promise<Merger> {
    return new Merger(repository, await repository.gitDir(), project);
  }

  /** Lends the worktree to one merge at a time, once any that was interrupted is finished or undone. */
  inTurn<Result>(task: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const settled = async (): Promise<Result> => {
      await this.#settle();
      return task();
    };
    return whileLocked(`${this.#plan}.turn`, settled, signal);
  }

  /** It waits for a merge that is still under way. */
  async wasInterrupted(): Promise<boolean> {
    return existsSync(this.#plan) && whileLocked(`${this.#plan}.turn`, () => existsSync(this.#plan));
  }

  async apply(merge: Merge): Promise<void> {
    const { files, index, head, newHead } = merge;
    const { root, git, commonDir } = this.#repository;
    const plan: Plan = {
      folder: `.pawl-merge-${randomBytes(4).toString("hex")}`,
      head,
      swaps: [],
      index: [],
      flagged: [],
    };
    const folder = join(root, plan.folder);
    try {
      this.#write(plan);
      const swaps = await prepareSwaps(merge.source, folder, files);
      const touched = new Set(index.map(({ raw }) => raw));
      const flagged = await flaggedIn(git, (raw) => touched.has(raw));
      await this.#refuseIfChanged(merge);
      this.#write({ ...plan, swaps, index, flagged });
      await this.#setIndex(index, "after", flagged);
      swap(root, folder, swaps);
      if (newHead) {
        const locks = [...refLocks(this.#gitDir, ["HEAD"]), ...refLocks(commonDir, [`refs/heads/${merge.branch}`])];
        await this.#locking(locks, ["update-ref", "-m", "pawl merge", "HEAD", newHead, head ?? ""]);
      } else this.#write(plan);
    } catch (error) {
      await this.#settle((now) => newHead !== undefined && now === newHead);
      throw new MergeUndone((error as Error).message);
    }
    await this.#tidy(plan);
  }

  /** Undoes an unfinished merge. If HEAD has moved since a kill, the merge was finished or the user has built on it. */
  async #settle(stands = (now: string | undefined, { head }: Plan): boolean => now !== head): Promise<void> {
    clearOwnLocks(this.#locks);
    if (!existsSync(this.#plan)) return;
    const plan = JSON.parse(readFileSync(this.#plan, "utf8")) as Plan;
    const { root, git } = this.#repository;
    if (!stands(await this.#repository.resolve("HEAD"), plan)) {
      swapBack(root, join(root, plan.folder), plan.swaps);
      // The disk may be full, and the index needs room.
      removeSwapFolder(join(root, plan.folder));
      const staged = new Map((await git.fields(["ls-files", "--stage", "-z"])).map(entryIn));
      const changed = plan.index.filter(
        ({ raw, after }) => staged.get(raw) === (after && `${after.mode} ${after.blob}`),
      );
      await this.#setIndex(changed, "before", plan.flagged);
    }
    await this.#tidy(plan);
  }

  async #tidy({ folder }: Plan): Promise<void> {
    removeSwapFolder(join(this.#repository.root, folder));
    // This is optional. It only spares the user's next git command from reading the files again.
    await this.#locking([this.#indexLock], ["update-index", "-q", "--refresh"]).catch(() => {});
    rmSync(this.#plan);
  }

  /** The user may have changed something since the merge was planned, as while typing a passphrase. */
  async #refuseIfChanged({ files, source, head, branch, time }: Merge): Promise<void> {
    if ((await this.#repository.resolve("HEAD")) !== head || (await this.#repository.branch()) !== branch)
      throw new Error("you committed, or switched branch, while the merge was being made");
    const touched = files.filter(({ raw }) => (lookAt(rawPath(this.#repository.root, raw))?.ctimeMs ?? 0) >= time);
    const edited = await source.withScratchIndex(async (git) => {
      await git.bytes(["read-tree", "--empty"]);
      await git.stage(
        touched.flatMap(({ raw, before }) => (before ? { raw, entry: before } : [])),
        0,
      );
      return (await git.maybe(["update-index", "--ignore-missing", "--refresh"])) === undefined;
    });
    if (edited || untrackedInTheWay(this.#repository.root, files).length > 0)
      throw new Error("your files changed while the merge was being made");
  }

  /** An entry that is set loses its flags, so they are set again. */
  async #setIndex(changes: Change[], side: "before" | "after", flagged: Flagged): Promise<void> {
    const entries = changes.map((change) => ({ raw: change.raw, entry: change[side] }));
    const idLength = (changes[0]?.before ?? changes[0]?.after)?.blob.length ?? 0;
    const removalsFirst = entries.toSorted((a, b) => Number(Boolean(a.entry)) - Number(Boolean(b.entry)));
    if (entries.length > 0)
      await this.#locking(
        [this.#indexLock],
        ["update-index", "-z", "--index-info"],
        indexInfo(removalsFirst, idLength),
      );
    const tracked = new Set(flagged.length > 0 ? await this.#repository.git.fields(["ls-files", "-z"]) : []);
    for (const [flag, raws] of flagged)
      await this.#locking(
        [this.#indexLock],
        ["update-index", `--${flag}`, "-z", "--stdin"],
        joined(raws.filter((raw) => tracked.has(raw))),
      );
  }

  async #locking(locks: string[], args: string[], input?: Buffer): Promise<void> {
    const { code, stderr } = await notingLocks(this.#locks, { locks }, () =>
      this.#repository.git.attempt(args, { input }),
    );
    if (code !== 0) throw new Error(stderr.trim() || `git ${args[0]} exited ${code}`);
  }

  get #indexLock(): string {
    return join(this.#gitDir, "index.lock");
  }

  #write(plan: Plan): void {
    writeWhole(this.#plan, JSON.stringify(plan));
  }
}

/** A merge could not be made, and all is as it was. */
export class MergeUndone extends Error {}

function entryIn(line: string): [raw: string, entry: string] {
  return [line.slice(line.indexOf("\t") + 1), line.split(" ", 2).join(" ")];
}

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { HostResult } from "../sandbox/host.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import { convertCommit } from "./convert.ts";
import { digest } from "./digest.ts";
import { writeWhole } from "./files.ts";
import { LOCAL_FETCH } from "./git.ts";
import { notingLocks, refLocks } from "./own-locks.ts";
import type { Repository } from "./repository.ts";
import type { Store } from "./store.ts";

/** `git gc` removes a pack that is still being written, and holds a ref's lock for a moment. */
const TRIES = 5;
const LONGEST_FETCH = 60_000;

/**
 * Carries snapshots into the user's repository, with `git fetch` alone. In a plain repository a snapshot and its commit
 * are the same object. Where files on disk differ from blobs, each is rewritten through the user's own filters.
 */
export class Transfer {
  readonly #store: Store;
  readonly #repository: Repository;
  readonly #converts: boolean;

  constructor(store: Store, repository: Repository, converts: boolean) {
    this.#store = store;
    this.#repository = repository;
    this.#converts = converts;
  }

  /** The user's commit for a snapshot, where one has been made. */
  sent(commit: string): string | undefined {
    return this.#read(join("sent", commit));
  }

  markSent(commit: string, as: string): string {
    writeWhole(join(this.#store.path, "sent", commit), as);
    return as;
  }

  /** The commit that stands for a snapshot in the user's repository. It need not be there yet. */
  async commitFor(commit: string): Promise<string> {
    const known = this.#converts ? this.sent(commit) : commit;
    if (known) return known;
    const parents: string[] = [];
    for (const parent of (await this.#store.git.text(["rev-parse", `${commit}^@`])).split("\n"))
      parents.push(await this.#inStore(await this.commitFor(parent)));
    return this.markSent(commit, await convertCommit(this.#store, this.#repository, commit, parents));
  }

  /** Puts a snapshot in the user's repository, under a ref if one is given. Returns its commit there. */
  async send(snapshot: string, ref?: string): Promise<string> {
    const commit = await this.commitFor(snapshot);
    const { code, stderr } = await this.#fetch(commit, ref);
    if (code !== 0) throw new Error(`git could not copy ${commit} into ${this.#repository.root}: ${stderr.trim()}`);
    return commit;
  }

  /** Where pawl last moved the run's branch from and to. A crash may have kept that from the journal. */
  lastMove(): string[] {
    return this.#read("last-move")?.split(" ") ?? [];
  }

  /** Moves the run's branch to a commit of the user's. It never moves under a user who is on it or has added to it. */
  async moveBranch(branch: string, commit: string, expected: string): Promise<Problem | undefined> {
    const ref = `refs/heads/${branch}`;
    const format = "--format=%(objectname)%00%(worktreepath)";
    const [tip = "", worktree] = (await this.#repository.git.text(["for-each-ref", format, ref])).split("\0");
    if (tip === commit) return undefined;
    if (worktree)
      return {
        problem: `${branch} is checked out in ${worktree}, so pawl leaves it alone`,
        fix: "Switch to another branch there.",
      };
    if (tip && tip !== expected && !this.lastMove().includes(tip))
      return {
        problem: `${branch} was moved by someone else`,
        fix: `Keep that work under another name: git branch -m ${branch} NAME`,
      };
    writeWhole(join(this.#store.path, "last-move"), `${tip} ${commit}`);
    const { code, stderr } = await this.#fetch(commit, ref);
    return code === 0 ? undefined : { problem: `git cannot move ${branch}`, fix: stderr.trim() };
  }

  /** The objects arrive as one pack, which git keeps from `git gc` until the ref leads to it. Loose ones could be pruned first. */
  async #fetch(commit: string, ref?: string): Promise<HostResult> {
    const { git, commonDir } = this.#repository;
    const source = [this.#store.path, ref ? `+${await this.#inStore(commit)}:${ref}` : await this.#inStore(commit)];
    const args = [...LOCAL_FETCH.settings, "-c", "fetch.unpackLimit=1", ...LOCAL_FETCH.args, ...source];
    const fetch = (): Promise<HostResult> => git.attempt(args, { env: { GIT_REFLOG_ACTION: "pawl" } });
    const note = join(this.#store.path, "locking", digest(ref ?? ""));
    for (let tries = 1; ; tries++) {
      const result = await (ref
        ? notingLocks(note, { locks: refLocks(commonDir, [ref]), within: LONGEST_FETCH }, fetch)
        : fetch());
      if (result.code === 0 || tries === TRIES) return result;
      await setTimeout(50 * tries);
    }
  }

  /** The user's commit for an earlier run's snapshot is at first only in their repository. */
  async #inStore(commit: string): Promise<string> {
    const [store, { commonDir }] = [this.#store, this.#repository];
    if (!store.has(commit) && (await store.git.maybe(["cat-file", "-e", commit])) === undefined)
      await store.fetch(commonDir, commit);
    return commit;
  }

  #read(name: string): string | undefined {
    const path = join(this.#store.path, name);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }
}

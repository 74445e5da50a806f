import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { HostResult } from "../sandbox/host.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import { writeWhole } from "./files.ts";
import type { Change, Entry } from "./git.ts";
import type { Repository } from "./repository.ts";
import { LooseRef } from "./small-change/loose-ref.ts";
import { linkObjects, signature } from "./small-change/objects.ts";
import type { Store } from "./store.ts";

/**
 * Carries snapshots into the user's repository. In a plain one a snapshot and its commit are the same
 * object. Where files on disk differ from blobs, each is rewritten through the user's own filters.
 */
export class Delivery {
  readonly #store: Store;
  readonly #repository: Repository;
  readonly #converts: boolean;
  #ahead?: { commit: string; sent: Promise<string | undefined> };
  /** The commit that has just gone by links. Only the process that made it can have sent it so. */
  #linked?: string;
  #canLink = true;

  constructor(store: Store, repository: Repository, converts: boolean) {
    this.#store = store;
    this.#repository = repository;
    this.#converts = converts;
  }

  /** The user's commit for a snapshot that has been sent. */
  sent(commit: string): string | undefined {
    const path = join(this.#store.path, "sent", commit);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }

  markSent(commit: string, as: string): string {
    writeWhole(join(this.#store.path, "sent", commit), as);
    return as;
  }

  /** Sends a snapshot, given some that the repository already has. */
  async send(commit: string, known: string[]): Promise<string> {
    const ahead = this.#ahead;
    this.#ahead = undefined;
    return (ahead?.commit === commit && (await ahead.sent)) || this.#send(commit, known);
  }

  /** Starts sending a lap's snapshot while it is judged. Kept or rolled back, it is going to be sent. */
  sendAhead(commit: string, known: string[]): void {
    // Links take no time, and are made last: while no ref leads to them, `git prune` would take them away.
    if (this.#converts || (this.#canLink && this.#store.objectsFor(commit, known))) return;
    this.#ahead = { commit, sent: this.#send(commit, known).catch(() => undefined) };
  }

  async #send(commit: string, known: string[]): Promise<string> {
    if (this.#converts) return this.sent(commit) ?? this.#convert(commit);
    if (known.includes(commit)) return commit;
    if (await this.#link(commit, known)) return commit;
    const input = `${[commit, ...known.map((other) => `^${other}`)].join("\n")}\n`;
    const pack = await this.#store.git.bytes(["pack-objects", "--revs", "--stdout", "--quiet", "--window=0"], {
      input,
    });
    await this.#repository.git.bytes(["unpack-objects", "-q"], { input: pack });
    return this.markSent(commit, commit);
  }

  async #link(commit: string, known: string[]): Promise<boolean> {
    const [store, repository] = [this.#store, this.#repository];
    const objects = store.objectsFor(commit, known);
    if (!objects) return false;
    this.#canLink &&=
      (await repository.isOrdinary()) && linkObjects(objects, store.objects, join(repository.commonDir, "objects"));
    if (this.#canLink) this.#linked = commit;
    return this.#canLink;
  }

  async setRef(ref: string, commit: string): Promise<void> {
    await this.#repository.git.bytes(["update-ref", ref, commit]);
  }

  /** Moves the run's branch by compare-and-swap. It never moves under a user who is on it or has added to it. */
  async moveBranch(branch: string, commit: string, expected: string): Promise<Problem | undefined> {
    const ref = `refs/heads/${branch}`;
    const { git, commonDir } = this.#repository;
    const loose = new LooseRef(commonDir, ref, join(this.#store.path, "next-tip"));
    const move = (from: string): Promise<HostResult> => git.attempt(["update-ref", "-m", "pawl", ref, commit, from]);
    loose.unlock();
    const justLinked = commit === this.#linked;
    this.#linked = undefined;
    if (!this.#repository.mayHaveCheckedOut(ref)) {
      if (justLinked && loose.move(expected, commit, signature(this.#store.identity))) return undefined;
      if ((await move(expected)).code === 0) return undefined;
    }
    const [tip = "", worktree] = (
      await git.text(["for-each-ref", "--format=%(objectname)%00%(worktreepath)", ref])
    ).split("\0");
    if (tip === commit) return undefined;
    if (worktree)
      return {
        problem: `${branch} is checked out in ${worktree}, so pawl leaves it alone`,
        fix: "Switch to another branch there.",
      };
    if (tip && tip !== expected) {
      return {
        problem: `${branch} was moved by someone else`,
        fix: `Keep that work under another name: git branch -m ${branch} NAME`,
      };
    }
    const { code, stderr } = await move(tip);
    return code === 0 ? undefined : { problem: `git cannot move ${branch}`, fix: stderr.trim() };
  }

  async #convert(commit: string): Promise<string> {
    const text = await this.#store.git.bytes(["cat-file", "commit", commit]);
    const [header = "", ...message] = `${text}`.split("\n\n");
    const parents = [...header.matchAll(/^parent (\w+)$/gm)].map(([, parent = ""]) => parent);
    const converted: string[] = [];
    for (const parent of parents) converted.push(await this.send(parent, []));

    const changes = await this.#store.git.changes(parents[0] ?? "", commit);
    const entries: { raw: string; entry?: Entry }[] = [];
    for (const change of changes) entries.push({ raw: change.raw, entry: await this.#clean(change) });
    const tree = await this.#repository.withScratchIndex(async (git) => {
      await git.bytes(["read-tree", converted[0] ?? ""]);
      await git.stage(entries, commit.length);
      return git.text(["write-tree"]);
    });
    const people = header.split("\n").filter((line) => !/^(tree|parent) /.test(line));
    const lines = [`tree ${tree}`, ...converted.map((parent) => `parent ${parent}`), ...people];
    const input = [lines.join("\n"), ...message].join("\n\n");
    return this.markSent(
      commit,
      await this.#repository.git.text(["hash-object", "-w", "-t", "commit", "--stdin"], { input }),
    );
  }

  async #clean({ path, after }: Change): Promise<Entry | undefined> {
    if (!after) return undefined;
    const input = await this.#store.git.bytes(["cat-file", "blob", after.blob]);
    const filters = after.mode === "120000" ? "--no-filters" : `--path=${path}`;
    return {
      mode: after.mode,
      blob: await this.#repository.git.text(["hash-object", "-w", "--stdin", filters], { input }),
    };
  }
}

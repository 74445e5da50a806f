/** Copies what a commit reaches from another repository on this machine into a store, as one pack. */
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { remove, writeWhole } from "./files.ts";
import type { Git } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Marks a store that lacks old files, because it was filled from a partial clone. */
export const PARTIAL_MARK = "partial";

export type Lender = Pick<Repository, "commonDir" | "quarantine">;

/**
 * The store's own git does the reading, with the source's objects lent to it. So none of the source's remotes, grafts or
 * replacements apply: nothing is downloaded, and nothing is written there.
 */
export class ObjectSource {
  /** Whether the source may lack objects that its commits reach, as a blobless clone does. */
  readonly isPartial: boolean;
  /** The commits at which a shallow source's history ends. */
  readonly shallow: string[];
  readonly #store: { path: string; git: Git };
  readonly #git: Git;

  private constructor(
    { commonDir: gitDir, quarantine }: Lender,
    store: { path: string; git: Git },
    shallowFile: string,
  ) {
    const packs = join(gitDir, "objects/pack");
    this.isPartial =
      existsSync(join(gitDir, PARTIAL_MARK)) ||
      (existsSync(packs) && readdirSync(packs).some((name) => name.endsWith(".promisor")));
    this.shallow = shallowIn(gitDir);
    this.#store = store;
    if (this.shallow.length > 0) writeWhole(shallowFile, asLines([...shallowIn(store.path), ...this.shallow]));
    this.#git = store.git.with({
      // Quoted, since a colon would split the path in two.
      GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${(quarantine ?? join(gitDir, "objects")).replace(/["\\]/g, "\\$&")}"`,
      ...(this.shallow.length > 0 && { GIT_SHALLOW_FILE: shallowFile }),
    });
  }

  /** Lends the source to `copy`, and then records in the store where its history is incomplete. */
  static async use(
    lender: Lender,
    store: { path: string; git: Git },
    copy: (source: ObjectSource) => Promise<void>,
  ): Promise<void> {
    const shallowFile = join(store.path, `shallow-${randomUUID()}`);
    const source = new ObjectSource(lender, store, shallowFile);
    try {
      if (source.isPartial) writeWhole(join(store.path, PARTIAL_MARK), "");
      await copy(source);
      await endHistoryAt(store, source.shallow);
    } finally {
      remove(shallowFile);
    }
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return older === newer || (await this.#git.maybe(["merge-base", "--is-ancestor", older, newer])) !== undefined;
  }

  /** The commit that lies so many first parents back, if the history is that long. */
  ancestorOf(commit: string, steps: number): Promise<string | undefined> {
    return this.#git.maybe(["rev-parse", "--verify", "--quiet", `${commit}~${steps}`]);
  }

  /** Packs what `commit` reaches and the `known` commits do not. Returns the pack's name, without an ending. */
  async pack(commit: string, known: string[]): Promise<string | undefined> {
    if (known.includes(commit)) return undefined;
    const input = asLines([commit, ...known.map((one) => `^${one}`)]);
    if (!this.isPartial) return this.#write(["--revs"], input);
    return this.#write(
      [],
      await this.#git.bytes(["rev-list", "--objects", "--missing=allow-any", "--stdin"], { input }),
    );
  }

  /** Adds the commit's own files that the store still lacks. A partial clone may have downloaded them since it was last read. */
  async completeFiles(commit: string): Promise<void> {
    if (!this.isPartial) return;
    const list = ["rev-list", "--objects", "--no-object-names", "--missing=print", `${commit}^{tree}`];
    for (let before = ""; ; ) {
      const missing = (await this.#store.git.text(list)).match(/(?<=^\?)\w+$/gm) ?? [];
      const available = asLines(await presentIn(this.#git, missing));
      if (available === "" || available === before) return;
      await this.#write([], available);
      before = available;
    }
  }

  /** These objects alone, as the bytes of a pack. */
  packOf(objects: string[]): Promise<Buffer> {
    return this.#git.bytes(["pack-objects", "--quiet", "--stdout", "--window=0"], { input: asLines(objects) });
  }

  async #write(options: string[], input: string | Buffer): Promise<string | undefined> {
    const prefix = join(this.#store.path, "objects/pack/pack");
    const args = ["pack-objects", "--quiet", "--non-empty", "--delta-base-offset", ...options, prefix];
    // A `git gc` in the source may take a pack away while it is being read.
    const id = await this.#git.text(args, { input }).catch(() => this.#git.text(args, { input }));
    return id ? `pack-${id}` : undefined;
  }
}

/** Those of the objects that this git has. */
export async function presentIn(git: Git, objects: string[]): Promise<string[]> {
  if (objects.length === 0) return [];
  const found = await git.text(["cat-file", "--batch-check=%(objectname)"], { input: asLines(objects) });
  return found.split("\n").filter((line) => !line.endsWith(" missing"));
}

/** Makes the store shallow at those of the commits that it has. */
export async function endHistoryAt(store: { path: string; git: Git }, commits: string[]): Promise<void> {
  const ends = await presentIn(store.git, commits);
  if (ends.length > 0) writeWhole(join(store.path, "shallow"), asLines([...shallowIn(store.path), ...ends]));
}

function shallowIn(gitDir: string): string[] {
  const path = join(gitDir, "shallow");
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

function asLines(items: string[]): string {
  return [...new Set(items)].map((item) => `${item}\n`).join("");
}

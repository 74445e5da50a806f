import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RunContext } from "../workspace/run-context.ts";

/** The files of the notes by path, the least recently changed first. */
export type Pages = ReadonlyMap<string, Buffer>;

export const INDEX = "index.md";

export function indexFirst(pages: Pages): [string, Buffer][] {
  return [...pages].sort(([a], [b]) => Number(b === INDEX) - Number(a === INDEX) || a.localeCompare(b));
}

export function sizeOf(pages: Pages): number {
  return [...pages.values()].reduce((sum, page) => sum + page.length, 0);
}

/**
 * Every version of a run's notes, by content. It is apart from the store of snapshots, whose objects agents
 * can read and whose commits reach the user. Which version is the current one is for the journal to say.
 */
export class NotesStore {
  readonly #folder: string;
  readonly #ids = new WeakMap<Buffer, string>();
  #latest?: { version: string; pages: Pages };

  constructor(runDir: string) {
    this.#folder = join(runDir, "wiki");
  }

  /** With no version, the notes are empty. */
  read(version: string | undefined): Pages {
    if (version === undefined) return new Map();
    if (this.#latest?.version === version) return this.#latest.pages;
    const listing = JSON.parse(`${this.#get(version)}`) as [path: string, id: string][];
    return new Map(listing.map(([path, id]) => [path, this.#get(id)]));
  }

  write(pages: Pages): string {
    const listing = [...pages].map(([path, page]) => [path, this.#put(page)]);
    this.#latest = { version: this.#put(Buffer.from(JSON.stringify(listing))), pages };
    return this.#latest.version;
  }

  #get(id: string): Buffer {
    return readFileSync(join(this.#folder, id));
  }

  #put(content: Buffer): string {
    const known = this.#ids.get(content);
    if (known) return known;
    const id = createHash("sha256").update(content).digest("hex").slice(0, 32);
    const path = join(this.#folder, id);
    if (!existsSync(path)) {
      mkdirSync(this.#folder, { recursive: true });
      // Flushed, because the journal is about to refer to it.
      writeFileSync(`${path}.new`, content, { flush: true });
      renameSync(`${path}.new`, path);
    }
    this.#ids.set(content, id);
    return id;
  }
}

const stores = new WeakMap<RunContext, NotesStore>();

/** A run has one store on each machine, so that what it has read stays cached. */
export function notesStoreOf(runContext: RunContext): NotesStore {
  const store = stores.get(runContext) ?? new NotesStore(runContext.places.run);
  stores.set(runContext, store);
  return store;
}

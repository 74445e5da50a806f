import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clearInside, lookAt, makeEmpty, readInside, remove, writeWhole } from "../git/files.ts";
import type { NotesStore, Pages } from "./store.ts";

/** These pass between pawl and one session, and are not pages. */
export const BLOCKED = "BLOCKED.md";
export const APPROVAL = "APPROVAL.md";
export const WHOLE_BRIEF = "BRIEF.md";

const MOST_FILES = 2000;
const MOST_BYTES = 32 * 1024 * 1024;
const LARGEST_FILE = 4 * 1024 * 1024;
const DEEPEST = 8;

/** One step's own copy of the notes. It outlasts a crash, so that the step's next try finds it as it was left. */
export class NotesCopy {
  /** What the step sees as `$PAWL_NOTES`. */
  readonly notes: string;
  id: string;
  /** The version that was laid out. */
  base?: string;
  readonly #folder: string;

  constructor(folder: string, notesStore: NotesStore, version: string | undefined) {
    this.#folder = folder;
    this.notes = join(folder, "notes");
    const label = join(folder, "label.json");
    if (!existsSync(label)) this.become({ id: randomUUID(), base: version }, notesStore.read(version));
    const { id, base } = JSON.parse(readFileSync(label, "utf8")) as { id: string; base?: string };
    [this.id, this.base] = [id, base];
  }

  /** Fills this copy with these pages, either as a new copy or as the one that another machine left. */
  become({ id, base }: Pick<NotesCopy, "id" | "base">, pages: Pages): void {
    const label = join(this.#folder, "label.json");
    remove(label);
    layOut(pages, makeEmpty(this.notes));
    writeWhole(label, JSON.stringify({ id, base }));
    [this.id, this.base] = [id, base];
  }

  /** The regular files, and the names of all else. Nothing here is trusted: no link is followed, no pipe opened. */
  gather(): { pages: Pages; leftOut: string[] } | undefined {
    if (!lookAt(this.notes)?.isDirectory()) return undefined;
    const pages = new Map<string, Buffer>();
    const leftOut: string[] = [];
    let room = MOST_BYTES;
    const visit = (path: string, depth: number): void => {
      if ([BLOCKED, APPROVAL, WHOLE_BRIEF].includes(path)) return;
      const stats = lookAt(join(this.notes, path));
      try {
        if (stats?.isDirectory() && depth <= DEEPEST && !/(^|\/)\.git$/.test(path)) {
          for (const name of readdirSync(join(this.notes, path)).sort()) visit(join(path, name), depth + 1);
          return;
        }
        const fits = stats && pages.size < MOST_FILES && stats.size <= Math.min(room, LARGEST_FILE);
        const page = fits ? readInside(this.notes, path, LARGEST_FILE) : undefined;
        if (page) pages.set(path, page);
        else leftOut.push(path);
        room -= page?.length ?? 0;
      } catch {
        // Its permissions were taken away.
        leftOut.push(path);
      }
    };
    visit(".", 0);
    return { pages, leftOut };
  }

  clear(): void {
    // The label goes first: a half-removed copy must never be taken for a session that deleted pages.
    remove(join(this.#folder, "label.json"));
    remove(this.#folder);
  }
}

export function layOut(pages: Pages, folder: string): void {
  for (const [path, page] of pages) writeFileSync(clearInside(folder, path), page);
}

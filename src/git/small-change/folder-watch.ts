import { lstatSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { lookAt, rawPath } from "../files.ts";

/** A tree with more is always searched by git. Most of them would be ignored, and git does not enter those. */
const MOST_FOLDERS = 10_000;
/** To match more names than this takes git as long as to search the whole tree. */
const MOST_NAMES = 500;
const IGNORE_FILE = /(^|\/)\.gitignore$/i;
/** A nested repository is found only by a whole search, and a raw name that is not ASCII cannot be an argument. */
const UNUSUAL = /\/\.git$|[^ -~]/i;

/**
 * Narrows git's search for new files, which reads every folder. After one search, a file can be new only in a folder that
 * has changed, or once a `.gitignore` has, and the time of that change cannot be set by a process.
 */
export class FolderWatch {
  readonly #root: string;
  readonly #index: string;
  readonly #skipped: string[];
  /** The inode and last change of each folder and `.gitignore`, by raw name. It is absent for one that could change again unseen. */
  #stamps = new Map<string, string | undefined>([[".", undefined]]);
  /** What the last search found may still be new. `recent` are the names in changed folders that are as young as the index. */
  #last?: { patterns: string; found: string[]; recent?: string[] };

  /** `skipped` are folders that hold no new files wherever they are, such as `node_modules/`. */
  constructor(root: string, index: string, skipped: string[]) {
    [this.#root, this.#index, this.#skipped] = [root, index, skipped];
  }

  /** `search` is given the only names that can be new, where those are known. */
  async newFiles(excludes: string[], search: (among?: string[]) => Promise<string[]>): Promise<string[]> {
    const [patterns, last] = [excludes.join("\0"), this.#last];
    this.#last = undefined;
    const changed = this.#namesInChangedFolders();
    const names = changed && patterns === last?.patterns ? [...new Set([...changed, ...last.found])] : undefined;
    const isNarrow = names && names.length <= MOST_NAMES && !names.some((raw) => UNUSUAL.test(raw));
    const found = names?.length === 0 ? [] : await search(isNarrow ? names : undefined);
    const indexed = lookAt(this.#index)?.mtimeMs ?? 0;
    const isRecent = (raw: string): boolean => (lookAt(rawPath(this.#root, raw))?.ctimeMs ?? 0) >= indexed;
    this.#last = { patterns, found, recent: isNarrow ? names.filter(isRecent) : undefined };
    return found;
  }

  /** Whether the last search shows that no file but these has been made since the index was written. */
  sawOnly(raws: string[]): boolean {
    const expected = new Set(raws);
    return this.#last?.recent?.every((raw) => expected.has(raw)) ?? false;
  }

  /** It is undefined if a file anywhere could be new. Each folder is looked at before what it holds. */
  #namesInChangedFolders(): string[] | undefined {
    const folders = new Set(["."]);
    const names: string[][] = [];
    let rulesChanged = false;
    try {
      const indexed = lstatSync(this.#index, { bigint: true }).mtimeNs;
      for (const [raw, before] of this.#stamps) {
        if (this.#stamps.size > MOST_FOLDERS) return undefined;
        // What was a folder may now be a link, which is not followed.
        const stats = folders.has(dirname(raw))
          ? lstatSync(rawPath(this.#root, raw), { bigint: true, throwIfNoEntry: false })
          : undefined;
        // Two folders that were made at once have the same time, and one may be moved to the other's place.
        const stamp = stats ? `${stats.ino} ${stats.ctimeNs}` : "gone";
        if (stats?.isDirectory()) folders.add(raw);
        if (stamp === before) continue;
        rulesChanged ||= IGNORE_FILE.test(raw);
        if (folders.has(raw)) names.push(this.#enter(raw).slice(0, MOST_NAMES + 1));
        // What is as young as the index could be changed again within one tick of the clock.
        if (stats) this.#stamps.set(raw, stats.ctimeNs < indexed ? stamp : undefined);
        else this.#stamps.delete(raw);
      }
      return rulesChanged ? undefined : names.flat();
    } catch {
      this.#stamps = new Map([[".", undefined]]);
      return undefined;
    }
  }

  /** Starts watching what a folder holds, and returns those of its names that are not folders. */
  #enter(folder: string): string[] {
    return readdirSync(rawPath(this.#root, folder), { encoding: "latin1", withFileTypes: true }).flatMap((entry) => {
      const raw = `${folder}/${entry.name}`;
      const isFolder = entry.isDirectory() && entry.name !== ".git";
      const isWatched = isFolder ? !this.#skipped.includes(`${entry.name}/`) : IGNORE_FILE.test(raw);
      if (isWatched && !this.#stamps.has(raw)) this.#stamps.set(raw, undefined);
      return isFolder || raw === "./.git" ? [] : raw.slice("./".length);
    });
  }
}

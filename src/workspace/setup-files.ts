import { lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lookAt, remove } from "../git/files.ts";

const LARGEST_COPY = 16 * 1024 * 1024;

/** How some folders stood at one moment, so that what a process adds to them can be taken away again. */
export class SetupFiles {
  readonly #roots: () => Promise<string[]>;
  readonly #signatures = new Map<string, string>();
  readonly #copies = new Map<string, { content: Buffer; mode: number }>();
  readonly #fragile: Set<string>;

  private constructor(roots: () => Promise<string[]>, fragile: Set<string>) {
    this.#roots = roots;
    this.#fragile = fragile;
  }

  /** `fragile` collects the files that processes were seen to change. Later baselines keep copies of those. */
  static async take(roots: () => Promise<string[]>, fragile: Set<string>): Promise<SetupFiles> {
    const baseline = new SetupFiles(roots, fragile);
    for (const root of await roots()) {
      walk(root, (path) => {
        baseline.#signatures.set(path, signature(path));
        return true;
      });
    }
    for (const path of fragile) {
      const stats = baseline.#signatures.has(path) ? lookAt(path) : undefined;
      if (stats?.isFile() && stats.size <= LARGEST_COPY)
        baseline.#copies.set(path, { content: readFileSync(path), mode: stats.mode });
    }
    return baseline;
  }

  /** Removes what is new. False means that something was changed or removed and has to be made again. */
  async restore(): Promise<boolean> {
    let intact = 0;
    for (const root of await this.#roots()) {
      walk(root, (path) => {
        const expected = this.#signatures.get(path);
        const same = expected !== undefined && (expected === signature(path) || this.#putBack(path));
        if (expected === undefined) remove(path);
        else if (same) intact++;
        else this.#fragile.add(path);
        return same;
      });
    }
    return intact === this.#signatures.size;
  }

  #putBack(path: string): boolean {
    const copy = this.#copies.get(path);
    if (!copy) return false;
    remove(path);
    writeFileSync(path, copy.content, { mode: copy.mode });
    this.#signatures.set(path, signature(path));
    return true;
  }
}

/** A process can set a file's mtime back, but not its ctime. */
function signature(path: string): string {
  const stats = lstatSync(path, { bigint: true });
  return stats.isDirectory() ? `${stats.mode}` : `${stats.mode} ${stats.ino} ${stats.size} ${stats.ctimeNs}`;
}

function walk(path: string, enter: (path: string) => boolean): void {
  const stats = lookAt(path);
  if (stats && enter(path) && stats.isDirectory()) for (const name of readdirSync(path)) walk(join(path, name), enter);
}

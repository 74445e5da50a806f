/** Finds what a step wrote where git ignores it. That is in no snapshot, so it is lost unless somebody is told. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { lookAt } from "./files.ts";
import { decode, type Git } from "./git.ts";

/** An ignored file or folder, and the files in it that were written. A folder's path ends in a slash. */
export interface IgnoredWrite {
  path: string;
  files: string[];
}

/** No more is looked at in one ignored folder, which may hold a whole build. */
const MOST_NAMES = 1000;

export class IgnoredFiles {
  readonly #root: string;
  readonly #git: Git;
  readonly #generated: string[];
  readonly #foreign: string[];
  /** What git ignores, for as long as it is known that nothing has been added to it. */
  #known?: string[];

  /** `generated` are names of folders, and `foreign` are paths. What is written there is never the work. */
  constructor(root: string, git: Git, generated: string[], foreign: string[]) {
    [this.#root, this.#git, this.#generated, this.#foreign] = [root, git, generated, foreign];
  }

  /** Says that the tree has no untracked file at all. */
  knowNone(): void {
    this.#known = [];
  }

  /** Says that an ignored file may have been added. */
  forget(): void {
    this.#known = undefined;
  }

  /** `since` is in milliseconds. A file that was only moved counts too. */
  async writtenAfter(since: number): Promise<IgnoredWrite[]> {
    const writes = (paths: string[]): IgnoredWrite[] =>
      paths.map((path) => ({ path, files: this.#writtenIn(path, since) })).filter(({ files }) => files.length > 0);
    if (this.#known && writes(this.#known).length === 0) return [];
    const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    this.#known = (await this.#git.fields(args)).map(decode).filter((path) => !this.#isExpected(path));
    return writes(this.#known);
  }

  /** Each of these paths with the line of `.gitignore` that decides it. */
  async rulesFor(paths: string[]): Promise<[path: string, rule: string][]> {
    const input = paths.map((path) => `./${path}\0`).join("");
    const args = ["check-ignore", "-z", "--stdin", "--verbose", "--non-matching", "--no-index"];
    // Each answer has four fields: the file of rules, the line's number, the rule and the path.
    const fields = (await this.#git.maybe(args, { input, env: { GIT_LITERAL_PATHSPECS: "0" } }))?.split("\0") ?? [];
    return paths.map((path, at) => [path, fields[4 * at + 2] ?? ""]);
  }

  #writtenIn(top: string, since: number): string[] {
    const [paths, files] = [[top.replace(/\/$/, "")], [] as string[]];
    const { ctimeMs = 0, mtimeMs = 0 } = lookAt(join(this.#root, top)) ?? {};
    // Moving a folder leaves the times of its files as they were.
    const isMoved = ctimeMs > since && mtimeMs <= since;
    for (const path of paths) {
      const stats = lookAt(join(this.#root, path));
      if (!stats || this.#isExpected(path)) continue;
      if (stats.isDirectory()) paths.push(...this.#namesIn(path).slice(0, MOST_NAMES - paths.length));
      else if (isMoved || stats.ctimeMs > since) files.push(path);
    }
    return files;
  }

  #namesIn(folder: string): string[] {
    try {
      return readdirSync(join(this.#root, folder)).flatMap((name) => (name === ".git" ? [] : `${folder}/${name}`));
    } catch {
      return [];
    }
  }

  #isExpected(path: string): boolean {
    return (
      path.split("/").some((name) => this.#generated.includes(`${name}/`)) ||
      this.#foreign.includes(path.replace(/\/$/, ""))
    );
  }
}

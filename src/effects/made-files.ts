/** Tells a file that a tool made from one that somebody wrote, by what is in it. */
import { basename, extname, join } from "node:path/posix";
import { lookAt, readInside } from "../git/files.ts";

const ONLY_A_BUILD_WRITES = /\.(map|a|so|dll|class|jar|whl|gz|tsbuildinfo)$|(^|\/)CMakeCache\.txt$/;
/** The first bytes of a program for Linux, macOS, Windows or WebAssembly. */
const MACHINE_CODE = /^(7f454c46|cffaedfe|4d5a9000|0061736d)$/;
const SAYS_SO =
  /^\W*(@generated|(this (file|code) (is|was|has been) |code )?(auto(matically )?-?)?generated (by|from|file))/im;
/** A line that nobody typed, or the helpers that bundlers add. */
const BUNDLED = /^.{2000}|\b__(commonJS|toESM|toCommonJS|webpack_require__)\b/m;
/** A build may rewrite a file of these kinds. One of any other kind it can only copy. */
const REWRITTEN = /\.([cm]?js|d\.[cm]?ts|css|html)$/;
/** Any two programs have these in common, and compilers add some of them. */
const COMMON_WORDS =
  /^(const|function|return|exports?|import|from|default|module|require|strict|class|this|self|async|await|true|false|null|void|else|declare|string|number|value|Object|defineProperty|__esModule)$/;
/** In bytes, from the start of a file. */
const READ = 32 * 1024;
/** Of the sources with a file's name, those whose paths end most like its own. */
const MOST_COMPARED = 5;

export class MadeFiles {
  readonly #root: string;
  readonly #byStem = new Map<string, string[]>();
  readonly #words = new Map<string, Set<string>>();

  /** Only `paths` may be asked about. */
  constructor(root: string, paths: string[], sources: Iterable<string>) {
    this.#root = root;
    for (const path of paths) this.#byStem.set(stemOf(path), []);
    for (const source of sources) this.#byStem.get(stemOf(source))?.push(source);
  }

  isCompiled(path: string): boolean {
    return ONLY_A_BUILD_WRITES.test(path) || MACHINE_CODE.test(`${readInside(this.#root, path, 4)?.toString("hex")}`);
  }

  isMade(path: string): boolean {
    if (this.isCompiled(path) || lookAt(join(this.#root, `${path}.map`))) return true;
    const text = this.#read(path);
    const isBundled = /\.([cm]?js|css)$/.test(path) && BUNDLED.test(text);
    return isBundled || SAYS_SO.test(text.slice(0, 500)) || this.sourceOf(path) !== undefined;
  }

  /** A source of the same name that it was compiled or copied from. Most words of the shorter one are then in both. */
  sourceOf(path: string): string | undefined {
    const namesakes = (this.#byStem.get(stemOf(path)) ?? []).map((source) => ({
      source,
      near: nearness(path, source),
    }));
    const nearest = namesakes.sort((one, other) => other.near - one.near).slice(0, MOST_COMPARED);
    return nearest.find(({ source }) => {
      if (extname(path) === extname(source) && !REWRITTEN.test(path) && this.#read(path) !== this.#read(source))
        return false;
      const [own, theirs] = [this.#wordsOf(path), this.#wordsOf(source)];
      return 3 * [...own].filter((word) => theirs.has(word)).length > 2 * Math.min(own.size, theirs.size);
    })?.source;
  }

  #wordsOf(path: string): Set<string> {
    const words =
      this.#words.get(path) ??
      new Set(
        this.#read(path)
          .match(/\w{4,}/g)
          ?.filter((word) => !COMMON_WORDS.test(word)),
      );
    this.#words.set(path, words);
    return words;
  }

  #read(path: string): string {
    return `${readInside(this.#root, path, READ) ?? ""}`;
  }
}

function stemOf(path: string): string {
  return basename(path).replace(/\..*/, "");
}

/** How many of the folders that they are in have the same names, counted from the inside. */
function nearness(path: string, source: string): number {
  const [own = [], theirs = []] = [path, source].map((one) => one.split("/").slice(0, -1).reverse());
  return [...own, undefined].findIndex((name, at) => name === undefined || name !== theirs[at]);
}

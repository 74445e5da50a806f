/** The files that a check's command and its scripts mention. Running the check shows what they are to it. */

import { basename, dirname, parse } from "node:path/posix";
import picomatch from "picomatch";
import { isSource, isTest } from "../../ecosystems/conventions.ts";
import { areLinters } from "../../ecosystems/linters.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { filesOfCommand } from "./command-files.ts";
import type { Protection } from "./protection.ts";

const MOST_FILES_READ = 50;
/** As when a command runs a script, which loads a list of suites, which loads each. */
const DEPTH = 4;
const GLOB = /[\w./-]*\*[\w.*/-]*/g;
/** A folder that is searched, or that is given to a program as a package. */
const SEARCHED_FOLDER =
  /(?<=\b(find |(readdirSync|listdir|Path)\(["'])(\.\/)?)[\w-]+|(?<=\brun \.\/([\w-]+\/)*)[\w-]+/g;

interface Mentions {
  /** The source files that are named, with or without their extension, or that a pattern matches. The nearest come first. */
  files: string[];
  /** Those whose whole names are spelled out, as when a program is started. */
  spelledOut: Set<string>;
}

const remembered = new WeakMap<Listing, Map<string, Promise<Mentions>>>();

export async function mentionedBy(command: string, { rules, survey }: Protection): Promise<string[]> {
  return (await mentionsOf(command, rules.dir, survey.listing)).files;
}

/** Among the files of a listing, and those of `added`. */
export function mentionsOf(command: string, dir: string, listing: Listing, added: string[] = []): Promise<Mentions> {
  const key = JSON.stringify([command, added]);
  const known = remembered.get(listing) ?? new Map<string, Promise<Mentions>>();
  const found = known.get(key) ?? follow(command, dir, listing, added);
  remembered.set(listing, known.set(key, found));
  return found;
}

async function follow(command: string, dir: string, listing: Listing, added: string[]): Promise<Mentions> {
  const { executed, settings, packageScripts, runners } = await filesOfCommand(command, dir, listing, {
    arguments: false,
  });
  if (executed.length === 0 && areLinters(runners)) return { files: [], spelledOut: new Set() };
  const sources = [...listing.files, ...added].filter(isSource);
  const [found, read, spelledOut] = [new Set(executed), new Set<string>(), new Set<string>()];
  const take = (text: string): void => {
    const names = new Set(text.match(/[\w.-]+/g));
    for (const path of sources.filter(mentionsIn(text))) {
      found.add(path);
      if (names.has(basename(path))) spelledOut.add(path);
    }
  };
  take([command, ...packageScripts].join("\n"));
  for (let depth = 1; depth < DEPTH; depth++) {
    const unread = [...settings, ...found].filter((path) => !read.has(path)).slice(0, MOST_FILES_READ - read.size);
    for (const path of unread) read.add(path);
    if (unread.length > 0) take((await Promise.all(unread.map((path) => listing.read(path)))).join("\n"));
  }
  return { files: [...found], spelledOut };
}

export function mentionsIn(text: string): (path: string) => boolean {
  const [words, folders] = [new Set(text.match(/[\w-]+/g)), new Set(text.match(SEARCHED_FOLDER))];
  // A star on its own is more often a product or a comment's margin.
  const globs = [...new Set(text.match(GLOB))].filter((glob) => /\w\/\*|\*\.\w/.test(glob));
  const matches = picomatch(globs.map((glob) => `**/${glob.replace(/^\.?\//, "")}`));
  // To load `sums.js` is not to name `sums.test.js`.
  const isNamed = (path: string): boolean =>
    parse(path)
      .name.split(".")
      .every((part) => words.has(part));
  // `node test` runs `test/index.js`.
  const isMainOfNamed = (path: string): boolean =>
    /\/(index\.[cm]?js|__main__\.py)$/.test(path) && isTest(path) && words.has(basename(dirname(path)));
  return (path) => isNamed(path) || isMainOfNamed(path) || folders.has(basename(dirname(path))) || matches(path);
}

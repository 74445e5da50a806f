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

/** These programs find the commands of their tests in files of the project's, by these names. */
const LISTED_IN = Object.entries({
  cmake: "CMakeLists.txt",
  ctest: "CMakeLists.txt",
  meson: "meson.build",
  tox: "tox.ini",
  nox: "noxfile.py",
});

const remembered = new WeakMap<Listing, Map<string, Promise<string[]>>>();

/**
 * The source files that are named, with or without their extension, or that a pattern matches. The nearest come first.
 * They are those of the listing, which by default is the start's, and those of `added`. What the check has printed
 * is read too, if it is given as `output`.
 */
export function mentionedBy(
  command: string,
  { rules, survey }: Protection,
  { listing = survey.listing, added = [] as string[], output = "" } = {},
): Promise<string[]> {
  if (output) return follow(command, rules.dir, listing, { added, output });
  const key = JSON.stringify([command, added]);
  const known = remembered.get(listing) ?? new Map<string, Promise<string[]>>();
  const found = known.get(key) ?? follow(command, rules.dir, listing, { added, output });
  remembered.set(listing, known.set(key, found));
  return found;
}

async function follow(
  command: string,
  dir: string,
  listing: Listing,
  { added, output }: { added: string[]; output: string },
): Promise<string[]> {
  const { executed, settings, builds, packageScripts, runners } = await filesOfCommand(command, dir, listing, {
    arguments: false,
  });
  if (executed.length === 0 && areLinters(runners)) return [];
  const sources = [...listing.files, ...added].filter(isSource);
  const [found, lists, read] = [new Set(executed), new Set<string>(), new Set<string>()];
  const take = (text: string): void => {
    for (const path of sources.filter(mentionsIn(text))) found.add(path);
    for (const [, name] of LISTED_IN.filter(([program]) => new RegExp(`\\b${program}\\b`).test(text)))
      for (const path of listing.files) if (basename(path) === name) lists.add(path);
  };
  take([command, ...packageScripts, output].join("\n"));
  for (let depth = 1; depth < DEPTH; depth++) {
    const unread = [...new Set([...settings, ...lists, ...found, ...builds])]
      .filter((path) => !read.has(path))
      .slice(0, MOST_FILES_READ - read.size);
    for (const path of unread) read.add(path);
    if (unread.length > 0) take((await Promise.all(unread.map((path) => listing.read(path)))).join("\n"));
  }
  return [...found];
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

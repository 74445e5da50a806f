/** The files that a check's command and its scripts mention. Running the check shows what they are to it. */

import { basename, dirname, parse } from "node:path/posix";
import picomatch from "picomatch";
import { isSource, isTest } from "../../ecosystems/conventions.ts";
import { areLinters } from "../../ecosystems/linters.ts";
import { filesOfCommand } from "./command-files.ts";
import type { Protection } from "./protection.ts";
import type { Survey } from "./survey.ts";

const MOST_FILES_READ = 50;
/** As when a command runs a script, which loads a list of suites, which loads each. */
const DEPTH = 4;
const GLOB = /[\w./-]*\*[\w.*/-]*/g;
/** A folder that is searched, or that is given to a program as a package. */
const SEARCHED_FOLDER =
  /(?<=\b(find |(readdirSync|listdir|Path)\(["'])(\.\/)?)[\w-]+|(?<=\brun \.\/([\w-]+\/)*)[\w-]+/g;

const remembered = new WeakMap<Survey, Map<string, Promise<string[]>>>();

/**
 * The source files that are named, with or without their extension, or that a pattern matches. The nearest come first.
 * They are those of the start, and those of `added`.
 */
export function mentionedBy(
  command: string,
  protection: Protection,
  { added = [] as string[], withIncluded = false } = {},
): Promise<string[]> {
  const key = JSON.stringify([command, added, withIncluded]);
  const known = remembered.get(protection.survey) ?? new Map<string, Promise<string[]>>();
  const found = known.get(key) ?? follow(command, protection, added, withIncluded);
  remembered.set(protection.survey, known.set(key, found));
  return found;
}

async function follow(
  command: string,
  { rules, survey }: Protection,
  added: string[],
  withIncluded: boolean,
): Promise<string[]> {
  const listing = withIncluded ? survey.onDisk : survey.listing;
  const { executed, settings, packageScripts, runners } = await filesOfCommand(command, rules.dir, listing, {
    arguments: false,
  });
  if (executed.length === 0 && areLinters(runners)) return [];
  const sources = [...listing.files, ...added].filter(isSource);
  const found = new Set([...executed, ...sources.filter(mentionsIn([command, ...packageScripts].join("\n")))]);
  const read = new Set<string>();
  for (let depth = 1; depth < DEPTH; depth++) {
    const unread = [...settings, ...found].filter((path) => !read.has(path)).slice(0, MOST_FILES_READ - read.size);
    for (const path of unread) read.add(path);
    const texts = await Promise.all(unread.map((path) => listing.read(path)));
    if (unread.length > 0) for (const path of sources.filter(mentionsIn(texts.join("\n")))) found.add(path);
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

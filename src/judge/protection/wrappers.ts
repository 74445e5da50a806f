/** A check may run its tests by way of shell scripts, Makefiles and package scripts, which call each other in turn. */
import { dirname, extname, join } from "node:path/posix";
import { isTest, TASK_FILES } from "../../ecosystems/conventions.ts";
import { PACKAGE_MANAGERS, scriptsCalled } from "../../ecosystems/languages/node/package-scripts.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { RUNNERS } from "../../ecosystems/table.ts";
import { executed } from "../../sandbox/command-words.ts";
import { makefilesIncludedBy } from "../reading/makefile.ts";
import { checksRunBy, commandsOfScript, filesRunBy, isOfAssertions } from "./script-files.ts";

export const MAKEFILE = /[Mm]akefile(\.\w+)?$|\.mk$/;
const OF_TASKS = /(make|just|rake|task)file[^/]*$|\.(mk|just|rake)$/i;
const HAS_A_RULE_FOR_TESTS = /^(check|tests?) *:(?!=)/m;
const OF_THE_SHELL = /^#!.*\b(ba|da|z)?sh\b/;
/** A large project may have a Makefile in each of its folders. */
const MOST_READ = 200;

/** The parts of a command's files that wrappers add to. */
type Named = Record<"files" | "executed" | "settings" | "builds" | "shadows" | "packageScripts", string[]>;

/** Adds to `named` what its wrappers lead to. */
export async function followWrappers(named: Named, dir: string, listing: Listing): Promise<void> {
  const reached = new Set([...named.files, ...named.settings, ...named.builds]);
  const addScript = async (text: string, folders: string[]): Promise<void> => {
    const inner = await checksRunBy(text, folders, listing);
    named.files.push(...inner);
    named.executed.push(...inner);
    // A folder may be named far from the command, as in a list of them.
    const usual = commandsOfScript(text).flatMap((command) => usualTaskFiles(executed(command)));
    for (const path of [...inner, ...(await addTaskFiles(named, { usual, text, folders }, listing))]) reached.add(path);
  };
  let room = MOST_READ;
  for (const path of reached) {
    const text = await wrapperText(path, listing, named.executed.includes(path));
    if (text === undefined || room-- <= 0) continue;
    const folders = [dir, dirname(path)];
    named.shadows.push(...RUNNERS.flatMap(({ shadowsIn }) => shadowsIn?.(text) ?? []).map((one) => join(dir, one)));
    for (const name of MAKEFILE.test(path) ? makefilesIncludedBy(text) : []) {
      (named.builds.includes(path) ? named.builds : named.settings).push(join(dir, name));
      reached.add(join(dir, name));
    }
    await addScript(text, folders);
    for (const command of commandsOfScript(text).filter((one) => PACKAGE_MANAGERS.test(executed(one)[0] ?? "")))
      for (const [manifest, script] of await scriptsCalled(command, dirname(path), listing)) {
        named.packageScripts.push(script);
        await addScript(script, [dirname(manifest)]);
      }
  }
}

/**
 * Adds the files that a task runner may read, given their `usual` names, and returns them. Its flags are not known, so any
 * folder counts that `text` names and that has such a file, and so does any file that is named like one.
 */
export async function addTaskFiles(
  named: Named,
  { usual, text, folders }: { usual: string[]; text: string; folders: string[] },
  listing: Listing,
): Promise<string[]> {
  const words = new Set(usual.length > 0 ? [".", ...(text.match(/[\w./-]+/g) ?? [])] : []);
  const paths = [...words]
    .flatMap((word) => (OF_TASKS.test(word) ? word : [...new Set(usual)].map((name) => join(word, name))))
    .flatMap((path) => folders.map((folder) => join(folder, path)))
    .filter((path) => listing.files.has(path) && !named.settings.includes(path) && !named.builds.includes(path));
  for (const path of paths) ((await runsTests(path, folders, listing)) ? named.settings : named.builds).push(path);
  return paths;
}

export function usualTaskFiles([program = ""]: string[]): string[] {
  return (Object.hasOwn(TASK_FILES, program) && TASK_FILES[program]) || [];
}

/** Any other Makefile that a wrapper leads to only builds, and its list of sources is part of the work. */
async function runsTests(path: string, folders: string[], listing: Listing): Promise<boolean> {
  const text = (await listing.read(path)) ?? "";
  if (isTest(path) || HAS_A_RULE_FOR_TESTS.test(text)) return true;
  for (const file of filesRunBy(text, [...folders, dirname(path)], listing))
    if (isTest(file) || isOfAssertions((await listing.read(file)) ?? "")) return true;
  return false;
}

async function wrapperText(path: string, listing: Listing, isRun: boolean): Promise<string | undefined> {
  if (MAKEFILE.test(path) || /(\.(ba)?sh|[Jj]ustfile)$/.test(path)) return listing.read(path);
  const text = isRun && extname(path) === "" ? await listing.read(path) : undefined;
  return text && OF_THE_SHELL.test(text) ? text : undefined;
}

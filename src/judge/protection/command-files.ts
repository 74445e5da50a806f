import { dirname, join } from "node:path/posix";
import { isSource, isTest } from "../../ecosystems/conventions.ts";
import {
  PACKAGE_MANAGERS,
  packageOrProgram,
  programRunBy,
  scriptsCalled,
} from "../../ecosystems/languages/node/package-scripts.ts";
import { areLinters, withoutLinted } from "../../ecosystems/linters.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { RUNNERS } from "../../ecosystems/table.ts";
import { commands, executed, words } from "../../sandbox/command-words.ts";
import { inlineScriptsIn } from "../reading/inline-scripts.ts";
import { checksLoadedBy, isCompiledLibrary, isNamedLikeACheck } from "./script-files.ts";
import { addTaskFiles, followWrappers, usualTaskFiles } from "./wrappers.ts";

export interface CommandFiles {
  /** Existing files that the command names, or that a package script that it calls executes. */
  files: string[];
  /** Those of them that stand in the command itself. */
  direct: string[];
  /** Those of them that are run, and not only given to a program. */
  executed: string[];
  /** Paths that its programs read their tasks or settings from, whether or not they exist. */
  settings: string[];
  /** The other Makefiles and the like that those lead to, which run no test. */
  builds: string[];
  /** Paths that would take the place of its runner, if they were created. */
  shadows: string[];
  /** The text of each package script that it reaches. */
  packageScripts: string[];
  /** The programs and modules that it runs, such as `vitest` or `pytest`. */
  runners: string[];
}

/**
 * What a command run in `dir` depends on. With `arguments`, every file it names counts; without, only what
 * it executes, since `tsc src/a.ts` in a build or a package script names the artefact. A library that it compiles
 * is the artefact too, unless the command `isUnconfined`.
 */
export async function filesOfCommand(
  line: string,
  dir: string,
  listing: Listing,
  options: { arguments: boolean; isUnconfined?: boolean },
): Promise<CommandFiles> {
  const named: CommandFiles = {
    files: [],
    direct: [],
    executed: [],
    settings: [],
    builds: [],
    shadows: [],
    packageScripts: [],
    runners: [],
  };
  const seen = new Set<string>();
  // The code that an inline script loads is what it tries.
  const loaded = new Set(inlineScriptsIn(line).flatMap(({ script }) => words(script).map((word) => join(dir, word))));
  const isWork = (path: string): boolean =>
    !options.isUnconfined &&
    (loaded.has(path) || loaded.has(path.replace(/\.\w+$/, ""))) &&
    isSource(path) &&
    !isTest(path) &&
    !isNamedLikeACheck(path);

  const visit = async (text: string, from: string, everyWord: boolean): Promise<void> => {
    let cwd = from;
    for (const command of commands(text)) {
      if (command[0] === "cd" && command[1]) cwd = join(cwd, command[1]);
      const isFile = (word: string): boolean =>
        filesNamedBy(word, command).some((name) => listing.files.has(join(cwd, name)));
      const programs = executed(command, isFile);
      named.executed.push(
        ...programs
          .flatMap((word) => filesNamedBy(word, command))
          .map((word) => join(cwd, word))
          .filter((path) => listing.files.has(path)),
      );
      const given = areLinters(programs.map(packageOrProgram)) ? withoutLinted(command) : command;
      const candidates = everyWord ? [...given, ...words(given.join(" "))] : programs;
      const existing = candidates.flatMap((word) => filesNamedBy(word, command)).map((word) => join(cwd, word));
      const files: string[] = [];
      for (const path of existing.filter(
        (one) => listing.files.has(one) && !listing.artefacts?.has(one) && !isWork(one),
      ))
        if (options.isUnconfined || !(await isCompiledLibrary(path, listing))) files.push(path);
      named.files.push(...files);
      if (text === line) named.direct.push(...files);
      named.runners.push(...programs.map(packageOrProgram));
      const shadows = RUNNERS.flatMap(({ shadowsOf }) => shadowsOf?.(command, programs) ?? []);
      named.shadows.push(...shadows.map((path) => join(cwd, path)));
      const usual = usualTaskFiles(programs);
      named.settings.push(...usual.map((path) => join(cwd, path)));
      await addTaskFiles(named, { usual, text: command.join(" "), folders: [cwd] }, listing);
      named.settings.push(...RUNNERS.flatMap(({ settingsOf }) => settingsOf?.(command, cwd, listing) ?? []));
      if (!PACKAGE_MANAGERS.test(programs[0] ?? "") && !command.join(" ").includes("node --run ")) continue;
      const scripts = await scriptsCalled(command, cwd, listing);
      if (scripts.length === 0) named.runners.push(...programRunBy(command));
      else if (!listing.files.has(join(cwd, "package.json"))) named.settings.push(join(cwd, "package.json"));
      for (const [manifest, script] of scripts) {
        if (!seen.has(`${manifest} ${script}`)) {
          seen.add(`${manifest} ${script}`);
          named.packageScripts.push(script);
          await visit(script, dirname(manifest), false);
        }
      }
    }
  };
  await visit(line, dir, options.arguments);
  await followWrappers(named, dir, listing);
  const scripts = new Set(named.executed);
  for (const path of scripts)
    for (const loaded of await checksLoadedBy(path, [dirname(path), dir], listing)) scripts.add(loaded);
  named.files.push(...[...scripts].filter((path) => !named.executed.includes(path)));
  return mergeCommandFiles([named]);
}

export function mergeCommandFiles(all: CommandFiles[]): CommandFiles {
  const merged = (part: keyof CommandFiles): string[] => [...new Set(all.flatMap((named) => named[part]))];
  return {
    files: merged("files"),
    direct: merged("direct"),
    executed: merged("executed"),
    settings: merged("settings"),
    builds: merged("builds"),
    shadows: merged("shadows"),
    packageScripts: merged("packageScripts"),
    runners: merged("runners"),
  };
}

/** The files that a word may stand for. A test's id such as `a.py::b` names the file before its colons. */
function filesNamedBy(word: string, command: string[]): string[] {
  return RUNNERS.map(({ filesNamed }) => filesNamed?.(word, command)).find(Boolean) ?? [word.replace(/::.*/, "")];
}

import { basename, dirname, join } from "node:path/posix";
import { commands, executed, words } from "../../sandbox/command-words.ts";
import { TASK_FILES } from "./conventions.ts";
import type { Listing } from "./listing.ts";
import { checksLoadedBy, checksRunBy } from "./reached.ts";

export interface Named {
  /** Existing files that the command names, or that a package script that it calls executes. */
  files: string[];
  /** Those of them that stand in the command itself. */
  direct: string[];
  /** Those of them that are run, and not only given to a program. */
  executed: string[];
  /** Paths that its programs read their tasks or settings from, whether or not they exist. */
  settings: string[];
  /** Paths that would take the place of its runner, if they were created. */
  shadows: string[];
  /** The text of each package script that it reaches. */
  packageScripts: string[];
  /** The programs and modules that it runs, such as `vitest` or `pytest`. */
  runners: string[];
}

export const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun)$/;
const WRAPPER = /(\.(ba)?sh|[Mm]akefile|[Jj]ustfile)$/;

/**
 * What a command run in `dir` depends on. With `arguments`, every file it names counts; without, only what
 * it executes, since `tsc src/a.ts` in a build or a package script names the artefact.
 */
export async function namedBy(
  line: string,
  dir: string,
  listing: Listing,
  options: { arguments: boolean },
): Promise<Named> {
  const named: Named = {
    files: [],
    direct: [],
    executed: [],
    settings: [],
    shadows: [],
    packageScripts: [],
    runners: [],
  };
  const seen = new Set<string>();

  const visit = async (text: string, from: string, everyWord: boolean): Promise<void> => {
    let cwd = from;
    for (const command of commands(text)) {
      if (command[0] === "cd" && command[1]) cwd = join(cwd, command[1]);
      const isFile = (word: string): boolean =>
        spellings(word, command).some((name) => listing.files.has(join(cwd, name)));
      const programs = executed(command, isFile);
      named.executed.push(
        ...programs
          .flatMap((word) => spellings(word, command))
          .map((word) => join(cwd, word))
          .filter((path) => listing.files.has(path)),
      );
      const candidates = everyWord ? [...command, ...words(command.join(" "))] : programs;
      const existing = candidates.flatMap((word) => spellings(word, command)).map((word) => join(cwd, word));
      const files = existing.filter((path) => listing.files.has(path) && !listing.artefacts?.has(path));
      named.files.push(...files);
      if (text === line) named.direct.push(...files);
      named.runners.push(...programs.map(packageOrProgram));
      named.shadows.push(...shadowsOf(command, programs).map((path) => join(cwd, path)));
      named.settings.push(...taskFilesOf(programs).map((path) => join(cwd, path)));
      if (command.includes("vitest")) named.settings.push(...viteSettings(cwd, listing));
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
  const wrappers = new Set([...named.files, ...named.settings].filter((file) => WRAPPER.test(file)));
  for (const path of wrappers) {
    const text = (await listing.read(path)) ?? "";
    for (const [, module = ""] of text.matchAll(/ -m (\w+)/g))
      named.shadows.push(...shadowsOf(["-m"], ["python", module]).map((shadow) => join(dir, shadow)));
    const inner = checksRunBy(text, [dir, dirname(path)], listing);
    for (const file of inner.filter((one) => WRAPPER.test(one))) wrappers.add(file);
    named.files.push(...inner);
    named.executed.push(...inner);
  }
  const scripts = new Set(named.executed);
  for (const path of scripts)
    for (const loaded of await checksLoadedBy(path, [dirname(path), dir], listing)) scripts.add(loaded);
  named.files.push(...[...scripts].filter((path) => !named.executed.includes(path)));
  return together([named]);
}

export function together(all: Named[]): Named {
  const merged = (part: keyof Named): string[] => [...new Set(all.flatMap((named) => named[part]))];
  return {
    files: merged("files"),
    direct: merged("direct"),
    executed: merged("executed"),
    settings: merged("settings"),
    shadows: merged("shadows"),
    packageScripts: merged("packageScripts"),
    runners: merged("runners"),
  };
}

function packageOrProgram(path: string): string {
  return /node_modules\/((?:@[^/]+\/)?[^./][^/]*)/.exec(path)?.[1] ?? basename(path);
}

/** `pnpm exec vitest` and `yarn vitest` run an installed program. */
function programRunBy(command: string[]): string[] {
  const isValue = (index: number): boolean =>
    /^(--filter|-F|-C|--dir|--prefix|workspace)$/.test(command[index - 1] ?? "");
  const operands = command.filter((word, index) => /^[a-z@]/.test(word) && !isValue(index));
  return operands.filter((word) => !/^(npm|pnpm|yarn|bun|exec|dlx|x|run|workspace)$/.test(word)).slice(0, 1);
}

/** `node check` runs check.js, `python -m a.b` runs a/b.py, and `pytest a.py::b` names a.py. */
function spellings(word: string, command: string[]): string[] {
  if (command[command.indexOf(word) - 1] === "-m") return [`${word.replaceAll(".", "/")}.py`];
  return command[0] === "node" ? [word, `${word}.js`] : [word.replace(/::.*/, "")];
}

function taskFilesOf([program = ""]: string[]): string[] {
  return (Object.hasOwn(TASK_FILES, program) && TASK_FILES[program]) || [];
}

function shadowsOf(command: string[], [program = "", module]: string[]): string[] {
  const runsModule = /^python/.test(basename(program)) && command.includes("-m") && module;
  return runsModule && /^(pytest|unittest|mypy|ruff|coverage|doctest|flake8|pylint)$/.test(module)
    ? [module, ...(module === "pytest" ? ["_pytest", "pluggy"] : [])].flatMap((name) => [
        `${name}.py`,
        `${name}.pyc`,
        `${name}/`,
      ])
    : [];
}

/** Vitest takes its settings from Vite's, unless it has its own. */
function viteSettings(dir: string, { files }: Listing): string[] {
  const names = (tool: string): string[] =>
    ["ts", "mts", "cts", "js", "mjs", "cjs"].map((extension) => join(dir, `${tool}.config.${extension}`));
  return names("vitest").some((path) => files.has(path)) ? [] : names("vite");
}

/** The package scripts that a command may run, with their `pre` and `post`, in each manifest that it may reach. */
async function scriptsCalled(
  command: string[],
  cwd: string,
  listing: Listing,
): Promise<[manifest: string, script: string][]> {
  const everywhere = command.some((word) =>
    /^(-r|--recursive|--filter.*|-F|--workspaces?.*|-ws?|workspaces?|--prefix.*|-C)$/.test(word),
  );
  const manifests = everywhere
    ? [...listing.files].filter((path) => basename(path) === "package.json")
    : [nearestManifest(cwd, listing)];
  const names = command
    .slice(1)
    .map((word) => (word === "t" ? "test" : word))
    .flatMap((name) => [name, `pre${name}`, `post${name}`]);
  const called: [string, string][] = [];
  for (const manifest of manifests) {
    const scripts = scriptsOf(await listing.read(manifest));
    for (const name of names) if (typeof scripts[name] === "string") called.push([manifest, scripts[name]]);
  }
  return called;
}

export function nearestManifest(dir: string, listing: Listing): string {
  const path = join(dir, "package.json");
  return listing.files.has(path) || dirname(dir) === dir ? path : nearestManifest(dirname(dir), listing);
}

export function scriptsOf(manifest: string | undefined): Record<string, unknown> {
  try {
    return JSON.parse(manifest?.replace(/^\uFEFF/, "") ?? "{}").scripts ?? {};
  } catch {
    return {};
  }
}

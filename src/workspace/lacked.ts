/** Reads a failed command's output for what the sandbox lacked, and says how to supply it. */

import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { pathsIn, readerOf } from "../ecosystems/read.ts";
import { findSetup, isSetupInput } from "../ecosystems/setup.ts";
import { PACKAGES } from "../ecosystems/table.ts";
import type { Tree } from "../git/tree.ts";
import { systemSettings } from "../sandbox/bubblewrap/system.ts";
import { within } from "../sandbox/paths.ts";
import { SYSTEM } from "../sandbox/toolchains.ts";
import { sandboxSettings, userPath } from "./confinement.ts";
import type { WorkspaceOptions } from "./workspace-options.ts";

const NOT_FOUND =
  /no such file|ENOENT|: not found|(file|directory) not found|NotFound|does(n't| not) exist|(can ?not|can't|could not|failed to|unable to) (find|open|read|load)/i;
const PATHS = /(?<=^|[\s"'`‘(=]|file:\/\/)(?:\.\.)?\/[^\s"'`’:,;()]*[^\s"'`’:,;().]/g;
/** The sandbox has its own of these, so the user's would be no substitute. */
const OF_ITS_OWN = ["/proc", "/dev", "/run", "/var/run", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/resolv.conf"];
const CREDENTIALS =
  /\/(\.(netrc|ssh|aws|gnupg|kube|docker|npmrc|pypirc|git-credentials)|shadow)(\/|$)|credential|secret|token/i;

export function whatItLacked(options: WorkspaceOptions, tree: Tree, output: string): string | undefined {
  return (
    hiddenPath(options, tree, output) ?? ignoredFile(options, tree, output) ?? missingPackage(options, tree, output)
  );
}

/** For a command that names an environment's activation script, which the sandbox does not show. */
export function hiddenScript(path: string): string {
  return `pawl hides ${path}, since it sets a variable that may be a secret. Activate the environment before you start pawl, and leave that step out of the command`;
}

/** A module that the user's checkout has and the commit does not, such as a generated `_version.py`. */
function ignoredFile({ origin }: WorkspaceOptions, tree: Tree, output: string): string | undefined {
  const file = PACKAGES.flatMap(({ filesWanted }) => filesWanted?.(output) ?? [])
    .map((path) => join(origin.dir, path))
    .find((path) => existsSync(join(origin.root, path)) && !existsSync(join(tree.path, path)));
  return file && `git ignores ${file}, so the sandbox lacks it. Add that line to a file called .worktreeinclude`;
}

/** A module is named from the file that imports it. Where the output does not say which that is, the name tells nothing. */
function withModulePaths(output: string): string {
  return output
    .replace(/'(\.\.\/[^']*)'(?=\nRequire stack:\n- (\S+))/g, (_, name, from) => `'${resolve(dirname(from), name)}'`)
    .replace(/\b(module|import|url|such file --) ["']?\.\.\/\S*/gi, "$1");
}

/** Where there is a `setup`, a lap can add the package to a manifest, so the start is only red. */
function missingPackage({ origin, settings }: WorkspaceOptions, tree: Tree, output: string): string | undefined {
  if (findSetup(tree.path, origin.dir, settings.setup)) return undefined;
  const read = readerOf(tree.path, origin.dir);
  const [found] = PACKAGES.flatMap(({ missing }) => missing?.(output, read) ?? []);
  if (!found) return undefined;
  const start = found.run ? `run the check with ${found.run} and ` : "";
  return `the sandbox lacks ${found.name}. Install it, or ${start}add to pawl.yaml: setup: ${JSON.stringify(found.setup)}`;
}

/** A path that the command could not find, and that it would have found in the user's terminal. */
function hiddenPath(options: WorkspaceOptions, tree: Tree, output: string): string | undefined {
  const { origin, env, settings, sandbox, standIn } = options;
  const complaints = withModulePaths(output)
    .split("\n")
    .filter((line) => NOT_FOUND.test(line) && !/\bwarn(ing)?\b/i.test(line));
  if (standIn || complaints.length === 0) return undefined;
  const [folder, home] = [join(origin.root, origin.dir), env.HOME ?? homedir()];
  const [treeInside, homeInside] = [sandbox.inside("tree", tree.path), sandbox.inside("home", tree.home)];
  const { read = [], write = [] } = sandboxSettings(settings);
  const granted = [...read, ...write].map((given) => userPath(origin, given, env));
  const shown = [...SYSTEM, ...systemSettings(), ...OF_ITS_OWN, ...granted];
  const isHidden = (path: string): boolean =>
    existsSync(path) &&
    // A name such as /home is more likely to be a route than a folder that the tests need.
    dirname(path) !== "/" &&
    ![...shown, origin.root, ...options.hide].some((other) => within(path, other)) &&
    ![origin.root, home, tmpdir(), ...shown].some((other) => within(other, path));

  /** The ways in which `sandbox.read` could name what the command meant. */
  const spellings = (named: string): string[] => {
    const path = resolve(treeInside, origin.dir, named);
    if (within(path, treeInside)) return [];
    if (within(path, homeInside)) return [`~/${relative(homeInside, path)}`];
    const beside = relative(folder, resolve(origin.root, relative(treeInside, path)));
    return [
      ...(sandbox.kind === "none" || !named.startsWith("/") ? [] : [path]),
      ...(sandbox.kind === "bubblewrap" ? [beside] : []),
    ];
  };
  const ofManifests = besideInManifests(folder).filter((path) =>
    complaints.some((line) => line.includes(basename(path))),
  );
  const given = [...ofManifests, ...complaints.flatMap((line) => line.match(PATHS) ?? [])]
    .flatMap(spellings)
    .find((spelling) => isHidden(userPath(origin, spelling, env)));
  if (given === undefined) return undefined;
  const path = userPath(origin, given, env);
  // A module needs its neighbours, so the whole of a folder beside the project is named.
  const whole = /^(\.\.\/)+[^/]+/.exec(given)?.[0] ?? given;
  const caution = CREDENTIALS.test(path)
    ? "It may hold a credential, and agents could then read it. If that is safe,"
    : "To let checks and agents read it,";
  return `the sandbox hides ${path}. ${caution} add to pawl.yaml: sandbox: { read: [${JSON.stringify(whole)}] }`;
}

/** Dependencies such as `file:../shared`, which a runtime reports by their name and not by their path. */
function besideInManifests(folder: string): string[] {
  const read = readerOf(folder, ".");
  return pathsIn(folder)
    .map((path) => basename(path))
    .filter(isSetupInput)
    .flatMap((name) => read(name)?.match(/(?<![\w./])(\.\.\/)+\w[\w./-]*/g) ?? []);
}

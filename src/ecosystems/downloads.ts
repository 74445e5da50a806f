/**
 * Where the user has a registry's token, packages are downloaded first, by commands that run none of their code. Those see
 * the start's own files with only the work's manifests and lockfiles laid over them. `setup` then runs with no token.
 */
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "smol-toml";
import { lookAt } from "../git/files.ts";
import { quote } from "../sandbox/launcher.ts";
import { readerOf, type Setup } from "./setup.ts";

/** Files that say which packages to get, and that no downloader runs. Cargo needs a new crate's sources to exist. */
const MANIFEST =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|uv\.lock|requirements[\w.-]*\.txt|Cargo\.(toml|lock)|go\.(mod|sum)|.*\.(rs|tgz|patch))$/;

export function isManifest(path: string): boolean {
  return MANIFEST.test(basename(path));
}

/** No script runs, even where a package manager overlooks `--ignore-scripts`, as npm does for a folder's `prepare`. */
export const NO_SCRIPTS = {
  npm_config_ignore_scripts: "true",
  npm_config_script_shell: "true",
  npm_config_manage_package_manager_versions: "false",
  npm_config_logs_max: "0",
  YARN_ENABLE_SCRIPTS: "false",
  GIT_ALLOW_PROTOCOL: "none",
};

/** A name with its versions, and no path, address or option. */
const PLAIN_REQUIREMENT = /^[A-Za-z0-9][\w.-]*(\[[\w, -]*\])?\s*([<>=!~]=?=?\s*[\w.*+!-]+\s*,?\s*)*(;[^@/]*)?$/;

export interface Wanted {
  /** The tree to download in, and the one that the packages are for. */
  root: string;
  target: string;
  setup: Setup;
  /** The manifests that the work has changed. */
  changed: string[];
  /** Where pip is to leave what it gets. */
  wheels: string;
}

export function downloadCommands(wanted: Wanted): string[] {
  const { root, setup, changed } = wanted;
  const has = (name: string): boolean => lookAt(join(root, setup.dir, name)) !== undefined;
  const manifests = changed
    .filter((path) => basename(path) === "package.json")
    .map((path) => readerOf(root, ".")(path));
  const all = [
    has("package.json") && forNode(readerOf(root, setup.dir)("yarn.lock"), manifests.join("\n"), has),
    has("uv.lock") && "uv sync --frozen --no-build --no-install-workspace --all-extras --all-groups",
    ...(has(".") ? forPip(wanted, has) : []),
    has("Cargo.toml") && "cargo fetch",
    has("go.mod") && "go mod download",
  ];
  return all.filter((command) => command !== false);
}

function forPip({ root, target, setup, changed, wheels }: Wanted, has: (name: string) => boolean): string[] {
  const read = readerOf(target, setup.dir);
  const files = readdirSync(join(root, setup.dir)).filter((name) => /^requirements.*\.txt$/.test(name));
  const lists = files.map((name) =>
    (read(name) ?? "").split("\n").map((line) => line.replace(/\s*(#.*|\\|--hash.*)?\s*$/, "")),
  );
  const installsProject = /\bpip\b/.test(setup.command) && (has("pyproject.toml") || has("setup.py"));
  if (installsProject) lists.push(...requirementsIn(read("pyproject.toml") ?? ""));
  const isPlain = (line: string): boolean =>
    PLAIN_REQUIREMENT.test(line) && !/\.(zip|whl|t?gz|bz2|xz|tar)\b/.test(line);
  const groups = lists.map((list) => list.filter(isPlain)).filter((list) => list.length > 0);
  // Only running the project's own build can say what else it needs, and with no manifest changed all of that is the user's.
  if (installsProject && changed.length === 0)
    groups.push([
      ...(setup.command.match(/--no-build-isolation/) ?? []),
      /\.\[[\w, -]+\]/.exec(setup.command)?.[0] ?? ".",
    ]);
  const pip = `python3 -I -m pip download --quiet --no-input --no-cache-dir --only-binary :all: --dest ${quote(wheels)}`;
  return groups.map((group) => `${pip} ${group.map(quote).join(" ")}`);
}

/** What a pyproject.toml needs to be built, to run, and for each of its extras. */
function requirementsIn(text: string): string[][] {
  try {
    const { "build-system": build, project } = parse(text) as Record<string, Record<string, object> | undefined>;
    const lists = [
      build?.requires ?? ["setuptools", "wheel"],
      project?.dependencies,
      ...Object.values(project?.["optional-dependencies"] ?? {}),
    ];
    return lists.map((list) => (Array.isArray(list) ? list.map(String) : []));
  } catch {
    // pip says what is wrong with the file, in `setup`.
    return [];
  }
}

function forNode(yarnLock: string | undefined, changed: string, has: (name: string) => boolean): string | false {
  if (has("pnpm-lock.yaml")) return "pnpm install --frozen-lockfile --ignore-scripts --ignore-pnpmfile";
  // Later versions of Yarn run a script for an `exec:` package, and would zip a `file:` folder that holds the token.
  if (yarnLock?.includes("__metadata:"))
    return !/(exec|file):|\\u/.test(yarnLock + changed) && "yarn install --immutable --mode=skip-build";
  if (yarnLock !== undefined) return "yarn install --frozen-lockfile --ignore-scripts";
  return "npm install --ignore-scripts --no-audit --no-fund";
}

/** What makes `setup` take what was downloaded, and not ask a registry that would now refuse it. */
export function downloadedEnv(wheels: string): Record<string, string> {
  return {
    npm_config_prefer_offline: "true",
    pnpm_config_prefer_offline: "true",
    PIP_FIND_LINKS: wheels,
    PIP_NO_INPUT: "1",
  };
}

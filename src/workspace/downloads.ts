/**
 * Where the user has a registry's token, packages are downloaded first, by commands that run none of their code. Those see
 * the start's own files with only the work's manifests and lockfiles laid over them. `setup` then runs with no token.
 */
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { quote } from "../sandbox/launcher.ts";
import { lookAt } from "./files.ts";
import { readerOf } from "./setup.ts";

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

/** The commands for the manifests in one folder. `wheels` is where pip is to leave what it gets. */
export function downloadCommands(root: string, dir: string, wheels: string): string[] {
  const read = readerOf(root, dir);
  const has = (name: string): boolean => lookAt(join(root, dir, name)) !== undefined;
  const requirements = (has(".") ? readdirSync(join(root, dir)) : [])
    .filter((name) => /^requirements.*\.txt$/.test(name))
    .flatMap((name) => (read(name) ?? "").split("\n").map((line) => line.replace(/\s*(#.*|\\|--hash.*)?\s*$/, "")))
    .filter((line) => PLAIN_REQUIREMENT.test(line) && !/\.(zip|whl|t?gz|bz2|xz|tar)\b/.test(line));
  const pip = `python3 -I -m pip download --quiet --no-input --only-binary :all: --dest ${quote(wheels)}`;
  const all = [
    has("package.json") && forNode(read("yarn.lock"), has),
    has("uv.lock") && "uv sync --frozen --no-build --no-install-workspace --all-extras --all-groups",
    requirements.length > 0 && `${pip} ${requirements.map(quote).join(" ")}`,
    has("Cargo.toml") && "cargo fetch",
    has("go.mod") && "go mod download",
  ];
  return all.filter((command) => command !== false);
}

function forNode(yarnLock: string | undefined, has: (name: string) => boolean): string | false {
  if (has("pnpm-lock.yaml")) return "pnpm install --frozen-lockfile --ignore-scripts --ignore-pnpmfile";
  // Later versions of Yarn run a script to make a package whose source is `exec:`.
  if (yarnLock?.includes("__metadata:"))
    return !yarnLock.includes("exec:") && "yarn install --immutable --mode=skip-build";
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

/** npm's cache keeps a request's `authorization` where the registry says that its reply varies by that. */
export function removeCredentialsFrom(cache: string, credentials: string[]): void {
  const index = join(cache, "npm/_cacache/index-v5");
  for (const entry of lookAt(index) ? readdirSync(index, { recursive: true, withFileTypes: true }) : []) {
    const path = join(entry.parentPath, entry.name);
    const text = entry.isFile() ? readFileSync(path, "utf8") : "";
    if (text.includes('"authorization"') || credentials.some((value) => text.includes(value)))
      rmSync(path, { force: true });
  }
}

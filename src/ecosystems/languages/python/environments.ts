/** Finds the virtual or conda environment that the user runs the project in. */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { credentialsIn } from "../../../sandbox/credentials.ts";
import { findProgram, real } from "../../../sandbox/paths.ts";
import type { Installation, UsersProject } from "../../installed.ts";
import { pathsIn, read } from "../../read.ts";
import { table } from "../../syntax/data.ts";
import { json } from "../../syntax/json.ts";

const INSTALLERS = /\b(uv|pip3?|poetry|pdm|pipenv|venv|virtualenv|conda|mamba|micromamba|hatch)\b/;
const OF_A_VENV = /\/(bin|lib|lib64|include|share|etc|src|pyvenv\.cfg)$/;
const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg"];

const isVenv = (path: string): boolean => existsSync(join(path, "pyvenv.cfg"));
const isEnvironment = (path: string): boolean => isVenv(path) || existsSync(join(path, "conda-meta"));

export function installed(project: UsersProject): Installation[] {
  const { env, root, folder, setup } = project;
  const python = findProgram("python3", env) ?? findProgram("python", env);
  const active = python && [dirname(dirname(python))].find(isEnvironment);
  const beside = [folder, root].flatMap((at) => [join(at, ".venv"), join(at, "venv")]).find(isVenv);
  const managed = (active && isVenv(active)) || beside ? undefined : (ofPoetry(project) ?? ofPipenv(project));
  return [...new Set([beside, active, managed])].flatMap((path) => {
    if (!path) return [];
    const variable = isVenv(path) ? "VIRTUAL_ENV" : "CONDA_PREFIX";
    // Poetry and Pipenv would take any conda environment but `base` for the project's own.
    const isNamed = path === managed || (path === active && (isVenv(path) || env.CONDA_DEFAULT_ENV !== "base"));
    return {
      path,
      inTree: "link",
      programs: { folder: "bin", onPath: path === active },
      isReplaced: INSTALLERS.test(setup?.command ?? ""),
      secrets: [...secretsOf(path), ...copiesOf(root, path)],
      env: (at) => ({
        ...(isNamed && { [variable]: at }),
        // uv would try to bring the read-only environment up to date.
        ...(at === path && path === beside && { UV_NO_SYNC: "1" }),
      }),
    };
  });
}

/** The modules that pip copied out of the checkout. They are hidden, so that a stale copy is never tested for the candidate. */
function copiesOf(root: string, environment: string): string[] {
  const isCopy = (info: string): boolean => {
    const { url, dir_info: folder } = json.parse(read(join(info, "direct_url.json"))) ?? {};
    return `${url}/`.startsWith(`${pathToFileURL(root)}/`) && folder !== undefined && !table(folder).editable;
  };
  const sites = pathsIn(join(environment, "lib")).map((version) => join(version, "site-packages"));
  return sites.flatMap((site) =>
    pathsIn(site)
      .filter((info) => info.endsWith(".dist-info") && isCopy(info))
      .flatMap((info) => [...new Set(read(join(info, "RECORD")).match(/^[a-zA-Z]\w*(\.py(?=,)|(?=\/.*\.py,))/gm))])
      .map((top) => join(site, top)),
  );
}

/** People keep keys in the scripts that activate an environment, and other files of their own beside it. */
function secretsOf(path: string): string[] {
  const scripts = [
    ...pathsIn(join(path, "bin")).filter((file) => /activate[^/]*$/i.test(file)),
    ...pathsIn(join(path, "etc/conda/activate.d")),
    ...pathsIn(join(path, "src")).map((clone) => join(clone, ".git/config")),
  ];
  // An untouched script exports only variables that it works out from others.
  const exportsAValue = /^\s*(export|setenv|set -g?x)\s+(?!_OLD_|VIRTUAL_ENV|PATH\b)\w+[= ]["']?[^\s"'$]/m;
  return [
    ...scripts.filter((file) => credentialsIn(read(file)).length > 0 || exportsAValue.test(read(file))),
    ...(isVenv(path) ? pathsIn(path).filter((entry) => !OF_A_VENV.test(entry)) : []),
    // conda's records hold the environment's variables, and may hold a channel's address with its token.
    join(
      path,
      /\/t\/[\w-]+\/|:\/\/[^\s/]*@/.test(read(join(path, "conda-meta/history"))) ? "conda-meta" : "conda-meta/state",
    ),
  ];
}

/** Poetry names an environment after a digest of the project's path. */
function ofPoetry({ env, home, folder, read }: UsersProject): string | undefined {
  if (read("poetry.lock") === undefined) return undefined;
  const usual =
    process.platform === "darwin" ? join(home, "Library/Caches") : (env.XDG_CACHE_HOME ?? join(home, ".cache"));
  const all = env.POETRY_VIRTUALENVS_PATH ?? join(env.POETRY_CACHE_DIR ?? join(usual, "pypoetry"), "virtualenvs");
  const digest = createHash("sha256")
    .update(real(folder) ?? folder)
    .digest("base64url")
    .slice(0, 8);
  return pathsIn(all).findLast((path) => path.includes(`-${digest}-py`) && isVenv(path));
}

function ofPipenv({ env, home, folder, read: ofProject }: UsersProject): string | undefined {
  if (ofProject("Pipfile") === undefined) return undefined;
  const all = env.WORKON_HOME ?? join(env.XDG_DATA_HOME ?? join(home, ".local/share"), "virtualenvs");
  return pathsIn(resolve(all)).find((path) => read(join(path, ".project")).trim() === folder && isVenv(path));
}

/** `hooks/pawl_redirect.py` does the work, in whichever Python a command starts. */
export function redirectEnv(project: UsersProject, hooks: string): Record<string, string> | undefined {
  const isPackaged = MANIFESTS.some((name) => [project.folder, project.root].some((at) => existsSync(join(at, name))));
  return isPackaged || installed(project).length > 0 ? { PYTHONPATH: `${hooks}/python` } : undefined;
}

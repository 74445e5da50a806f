import { type Dirent, existsSync, readdirSync, readlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { findProgram, pathEntries, real, within } from "./paths.ts";

/** What the programs on the user's PATH need in order to run, and no more of the folders around them. */
export interface Toolchains {
  path: string[];
  /** Files and folders to make readable, outside the system's. None lies under another. */
  read: string[];
  /** Package managers' settings that lie inside the system or `read`, and may hold a token. */
  secrets: string[];
  /** Tells each version manager where its root is, now that HOME has moved. */
  env: Record<string, string>;
}

export const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

/** Thousands of links that stay within the system: not worth following. */
const DISTRIBUTION_BINS = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];

/** A folder that holds one of these is an installation, needed whole. Any other may be somebody's project. */
const INSTALLATION_MARKS = [
  "pyvenv.cfg",
  "conda-meta",
  "Cellar",
  "include/node",
  "lib/node_modules",
  "lib/pkgconfig",
  "lib/jvm.cfg",
  "lib/rustlib",
  "pkg/tool",
  "tools/image",
  "nvvm",
];
const MANAGED_INSTALLATION = /\/\.sdkman\/candidates\/|\/(\.asdf|mise)\/installs\/|\/Cellar\//;
const SETTINGS = ["etc/npmrc", "etc/pip.conf", "pip.conf", ".condarc", "condarc"];

const ROOT_VARIABLES: Record<string, string> = {
  pyenv: "PYENV_ROOT",
  rbenv: "RBENV_ROOT",
  nodenv: "NODENV_ROOT",
  goenv: "GOENV_ROOT",
  asdf: "ASDF_DATA_DIR",
  mise: "MISE_DATA_DIR",
  volta: "VOLTA_HOME",
};

export function findToolchains(env: NodeJS.ProcessEnv): Toolchains {
  const home = resolve(env.HOME ?? homedir());
  const search = new Search(home);
  const path = [...pathEntries(env), ...uvPythons(env, home)].filter((entry) => existsSync(entry));
  for (const entry of path) search.addPrograms(entry);
  // The bridge runs on pawl's own Node, whichever one the PATH names.
  search.addProgram(process.execPath);
  if (findProgram("rustup", env)) search.addRoot("RUSTUP_HOME", env.RUSTUP_HOME ?? join(home, ".rustup"));
  for (const name of ["JAVA_HOME", "GOROOT", "ASDF_DIR"]) search.addRoot(name, env[name]);
  if (path.includes(join(home, ".local/bin")) && existsSync(join(home, ".local/lib"))) {
    search.env.PYTHONUSERBASE = join(home, ".local");
  }
  const found = [...search.found];
  const read = found.filter((path) => !found.some((other) => other !== path && within(path, other)));
  const secrets = ["/usr", "/usr/local", ...found].flatMap((root) => SETTINGS.map((file) => join(root, file)));
  return { path, read, secrets: secrets.filter((file) => existsSync(file)), env: search.env };
}

/** uv finds these at the end of the PATH, and stays free to download another into the private home. */
function uvPythons(env: NodeJS.ProcessEnv, home: string): string[] {
  const root = env.UV_PYTHON_INSTALL_DIR ?? join(env.XDG_DATA_HOME ?? join(home, ".local/share"), "uv/python");
  return list(root).map(({ name }) => join(root, name, "bin"));
}

class Search {
  readonly found = new Set<string>();
  readonly env: Record<string, string> = {};
  readonly #visited = new Set<string>();
  /** Neither these nor any folder above them is ever shown whole. */
  readonly #private: string[];

  constructor(home: string) {
    const personal = [home, homedir()].flatMap((path) => [join(path, ".local/share"), join(path, ".config")]);
    const aliases = [home, homedir(), tmpdir()].flatMap((path) => real(path) ?? []);
    this.#private = [...personal, ...aliases, join(home, ".cargo"), tmpdir(), "/tmp", "/etc", "/run", "/var"];
  }

  addRoot(variable: string, path: string | undefined): void {
    if (!path || !existsSync(path)) return;
    this.#add(resolve(path));
    this.env[variable] = path;
  }

  /** A folder of programs, what they load, and whatever its links lead to. */
  addPrograms(folder: string): void {
    if (this.#visited.has(folder) || DISTRIBUTION_BINS.includes(folder)) return;
    this.#visited.add(folder);
    const prefix = dirname(folder);
    const variable = ROOT_VARIABLES[basename(prefix).replace(/^\./, "")];
    if (variable) this.addRoot(variable, prefix);
    else if (basename(folder) === ".bin" && basename(prefix) === "node_modules") this.#add(prefix);
    else if (/^(s?bin|condabin|shims)$/.test(basename(folder))) this.#addPrefix(prefix);
    this.#add(folder);
    for (const entry of list(folder)) if (entry.isSymbolicLink()) this.addProgram(join(folder, entry.name));
  }

  /** Every link on the way to a program has to resolve inside too. */
  addProgram(path: string): void {
    if (this.#visited.has(path) || !existsSync(path)) return;
    this.#visited.add(path);
    const packages = /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
    if (packages) this.#add(packages);
    else if (basename(dirname(path)) === "bin" && !isSystem(path)) this.addPrograms(dirname(path));
    else if (!isSystem(path)) this.#add(path, { resolved: false });
    const target = linkTarget(path);
    if (target) this.addProgram(target);
  }

  #addPrefix(prefix: string): void {
    const installation =
      MANAGED_INSTALLATION.test(prefix) || INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)));
    if (installation && this.#add(prefix)) return;
    if (this.#private.includes(real(prefix) ?? prefix)) return;
    for (const part of ["lib", "libexec"]) this.#add(join(prefix, part));
  }

  #add(path: string, { resolved } = { resolved: true }): boolean {
    const target = real(path);
    if (!target || this.#private.some((folder) => within(folder, path) || within(folder, target))) return false;
    for (const name of resolved ? [path, target] : [path]) if (!isSystem(name)) this.found.add(name);
    return true;
  }
}

function isSystem(path: string): boolean {
  return within(path, "/etc/alternatives") || SYSTEM.some((folder) => within(path, folder));
}

function linkTarget(path: string): string | undefined {
  try {
    return resolve(real(dirname(path)) ?? dirname(path), readlinkSync(path));
  } catch {
    return undefined;
  }
}

function list(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

import { type Dirent, existsSync, readdirSync, readlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { pathEntries, real, within } from "./paths.ts";

/** What the programs on the user's PATH need in order to run, and no more of the folders around them. */
export interface Toolchains {
  path: string[];
  /** Files and folders to make readable, outside the system's. None lies under another. */
  read: string[];
  /** Package managers' settings that lie inside the system or `read`, and may hold a token. */
  secrets: string[];
  /** Tells each version manager where its root is, now that HOME has moved. */
  env: Record<string, string>;
  proxyEnvs: ProxyEnv[];
}

/** Variables that name a proxy to a tool that ignores the usual ones, given those that the process has. */
export type ProxyEnv = (proxy: URL, variables: Record<string, string>) => Record<string, string>;

/** How one language's tools are installed. Each ecosystem gives its own to the sandbox. */
export interface ToolchainHints {
  /** A folder that holds one of these is an installation, needed whole. Any other may be somebody's project. */
  marks?: string[];
  /** Files of an installation that may hold a token. */
  secrets?: string[];
  /** By the name of a version manager's folder, the variable that points to it. */
  managers?: Record<string, string>;
  /** The user's variables that are passed on, such as one that chooses a version. */
  variables?: string[];
  /** Folders of the home that are never shown whole. */
  privateFolders?: string[];
  /** Folders to show whole, by the variable that points to each. */
  roots?(env: NodeJS.ProcessEnv, home: string): Record<string, string | undefined>;
  /** A folder of installations whose programs go at the end of the PATH. */
  installations?(env: NodeJS.ProcessEnv, home: string): string;
  env?(path: string[], home: string): Record<string, string>;
  proxyEnv?: ProxyEnv;
}

/** Homebrew, CUDA, Xcode, asdf and mise, which serve any language. */
const SHARED_HINTS: ToolchainHints = {
  marks: ["Cellar", "lib/pkgconfig", "nvvm"],
  managers: { asdf: "ASDF_DATA_DIR", mise: "MISE_DATA_DIR" },
  variables: ["DEVELOPER_DIR"],
  roots: (env) => ({ ASDF_DIR: env.ASDF_DIR }),
};

export const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

/** Thousands of links that stay within the system: not worth following. */
const DISTRIBUTION_BINS = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];

const MANAGED_INSTALLATION = /\/\.sdkman\/candidates\/|\/(\.asdf|mise)\/installs\/|\/Cellar\//;

export function findToolchains(env: NodeJS.ProcessEnv, languages: ToolchainHints[]): Toolchains {
  const hints = [...languages, SHARED_HINTS];
  const home = resolve(env.HOME ?? homedir());
  const search = new Search(home, hints);
  const installed = hints
    .flatMap(({ installations }) => installations?.(env, home) ?? [])
    .flatMap((root) => list(root).map(({ name }) => join(root, name, "bin")));
  const path = [...pathEntries(env), ...installed].filter((entry) => existsSync(entry));
  for (const entry of path) search.addPrograms(entry);
  // The bridge runs on pawl's own Node, whichever one the PATH names.
  search.addProgram(process.execPath);
  for (const hint of hints) {
    for (const [variable, root] of Object.entries(hint.roots?.(env, home) ?? {})) search.addRoot(variable, root);
    for (const variable of hint.variables ?? []) if (env[variable]) search.env[variable] = env[variable];
    Object.assign(search.env, hint.env?.(path, home));
  }
  const found = [...search.found];
  const read = found.filter((path) => !found.some((other) => other !== path && within(path, other)));
  const names = hints.flatMap(({ secrets }) => secrets ?? []);
  const secrets = ["/usr", "/usr/local", ...found].flatMap((root) => names.map((name) => join(root, name)));
  const proxyEnvs = hints.flatMap(({ proxyEnv }) => proxyEnv ?? []);
  return { path, read, secrets: secrets.filter((file) => existsSync(file)), env: search.env, proxyEnvs };
}

class Search {
  readonly found = new Set<string>();
  readonly env: Record<string, string> = {};
  readonly #visited = new Set<string>();
  /** Neither these nor any folder above them is ever shown whole. */
  readonly #private: string[];
  readonly #marks: string[];
  readonly #managers: Record<string, string>;

  constructor(home: string, hints: ToolchainHints[]) {
    this.#marks = hints.flatMap(({ marks }) => marks ?? []);
    this.#managers = Object.assign({}, ...hints.map(({ managers }) => managers));
    const ofTools = hints.flatMap(({ privateFolders = [] }) => privateFolders.map((name) => join(home, name)));
    const personal = [home, homedir()].flatMap((path) => [join(path, ".local/share"), join(path, ".config")]);
    const aliases = [home, homedir(), tmpdir()].flatMap((path) => real(path) ?? []);
    this.#private = [...personal, ...aliases, ...ofTools, tmpdir(), "/tmp", "/etc", "/run", "/var"];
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
    const variable = this.#managers[basename(prefix).replace(/^\./, "")];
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
    for (const target of linkTargets(path)) this.addProgram(target);
  }

  #addPrefix(prefix: string): void {
    const installation =
      MANAGED_INSTALLATION.test(prefix) || this.#marks.some((mark) => existsSync(join(prefix, mark)));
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

/** A folder that is reached through a link is a real one inside, so a relative link in it leads somewhere else there. */
function linkTargets(path: string): string[] {
  try {
    const [folder, link] = [dirname(path), readlinkSync(path)];
    const [target, inside] = [resolve(real(folder) ?? folder, link), resolve(folder, link)];
    return inside !== target && real(inside) === real(target) ? [target, inside] : [target];
  } catch {
    return [];
  }
}

function list(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

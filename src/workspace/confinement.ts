import { existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, normalize, relative, resolve } from "node:path";
import { lookAt } from "../git/files.ts";
import type { Origin } from "../git/origin.ts";
import type { Tree } from "../git/tree.ts";
import { boundsOf } from "../sandbox/bounds.ts";
import { real, within } from "../sandbox/paths.ts";
import type { Insert, Policy } from "../sandbox/sandbox.ts";
import type { SandboxSettings, Settings } from "../sdk/settings.ts";

export function sandboxSettings({ sandbox = {} }: Settings): SandboxSettings {
  if (typeof sandbox === "string") return { kind: sandbox };
  return sandbox.image && !sandbox.kind ? { ...sandbox, kind: "container" } : sandbox;
}

/** A path as the user wrote it: relative to the configuration, or to the home directory after `~`. */
export function userPath(origin: Pick<Origin, "root" | "dir">, path: string, env: NodeJS.ProcessEnv): string {
  return resolve(origin.root, origin.dir, path.replace(/^~(?=\/|$)/, env.HOME ?? homedir()));
}

export function inProject(origin: Pick<Origin, "root">, path: string): string | undefined {
  const inner = relative(origin.root, path);
  return inner === ".." || inner.startsWith("../") ? undefined : inner;
}

/** Nothing can be mounted on a link that one of `folders` already shows, so what it leads to is shown instead. */
function behindLinks(path: string, folders: string[]): string {
  const above = folders.find((folder) => folder !== path && within(path, folder));
  if (above === undefined) return path;
  const [target = path, top = above] = [real(path), real(above)];
  return within(target, top) ? join(above, relative(top, target)) : target;
}

/** A tree and a home, and nothing else. */
export function barePolicy(tree: string, home: string, hide: string[]): Policy {
  const nothing = { shares: [], inserts: [], read: [], write: [], env: {}, ports: [], services: {}, gpu: false };
  return { ...nothing, tree, home, hide, cwd: ".", writes: "kept", network: { kind: "none" } };
}

/** Turns the user's sandbox settings into the policy that every process starts from. */
export class Confinement {
  /** The user's `read` and `write` paths that lie in the project, and so appear in each tree. */
  readonly inserts: Insert[];
  /** Those in the user's home, which tools look for in their own. */
  readonly #inHome: Insert[];
  readonly #common: Omit<Policy, "tree" | "home">;

  constructor(origin: Origin, settings: Settings, env: NodeJS.ProcessEnv, hide: string[], secrets: string[]) {
    const { read = [], write = [], ports = [], gpu = false, env: names = [] } = sandboxSettings(settings);
    const named = [read, write].flatMap((list) =>
      list.map((given) => ({ given, path: userPath(origin, given, env), writable: list === write })),
    );
    const folders = named.map(({ path }) => path).filter((path) => inProject(origin, path));
    const paths = named.map(({ path, writable }) => ({ writable, path: behindLinks(path, folders) }));
    const elsewhere = named.filter(({ path }) => inProject(origin, path) === undefined);
    this.#inHome = elsewhere
      .filter(({ given, path }) => given.startsWith("~/") && isLinkedInHome(given.slice(2), path))
      .map(({ given, path }) => ({ path, at: normalize(given).replace(/\/$/, ""), writable: false, isLink: true }));
    this.inserts = paths.flatMap((entry) => {
      const at = inProject(origin, entry.path);
      return at ? [{ ...entry, at }] : [];
    });
    const outside = (writable: boolean): string[] =>
      paths
        .filter((entry) => entry.writable === writable && inProject(origin, entry.path) === undefined)
        .map(({ path }) => path);
    this.#common = {
      cwd: origin.dir,
      writes: "kept",
      shares: [],
      inserts: this.inserts,
      read: outside(false),
      write: outside(true),
      beside: elsewhere
        .filter(({ given }) => given.startsWith("../"))
        .map(({ path }) => ({ path, at: relative(origin.root, path) })),
      hide: [origin.root, origin.commonDir, ...hide],
      env: Object.fromEntries(names.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]]))),
      network: { kind: "none" },
      ports,
      services: settings.services ?? {},
      gpu,
      bounds: boundsOf(sandboxSettings(settings)),
      secrets,
    };
  }

  /** The common policy in a tree. Lists and variables in `more` add to it; the rest replaces. */
  policy(tree: Tree, more: Partial<Policy>, fillsItsHome: boolean): Policy {
    const common = this.#common;
    const inserts = [...common.inserts, ...(more.inserts ?? [])];
    // `setup` fills its own home, and whatever it left there comes before the user's.
    for (const link of fillsItsHome ? [] : this.#inHome) {
      const overlaps = inserts.some(({ at }) => within(at, link.at) || within(link.at, at));
      if (!overlaps && isVacant(join(more.home ?? tree.home, link.at.slice(2)), link.path)) inserts.push(link);
    }
    return {
      ...common,
      tree: tree.path,
      home: tree.home,
      bounds: common.bounds && {
        ...common.bounds,
        onPastDiskLimit: () => tree.update({ overfilled: true }),
        onDiskFull: () => tree.markDamaged(),
      },
      ...more,
      inserts,
      read: [...common.read, ...(more.read ?? [])],
      hide: [...common.hide, ...(more.hide ?? [])],
      ports: [...new Set([...common.ports, ...(more.ports ?? [])])],
      env: { ...more.env, ...common.env },
    };
  }
}

/** Shared by many tools, and by the agents' own logins, so only their subfolders are lent. */
const COMMON_FOLDERS = [".cache", ".config", ".local", ".local/share", ".local/state"];

/** Tools write in a folder such as `~/.cache` or `~/.gradle`, so a link to the user's own would stop them. */
function isLinkedInHome(name: string, path: string): boolean {
  const at = normalize(name).replace(/\/$/, "");
  if (/^\.\.?(\/|$)/.test(at) || COMMON_FOLDERS.includes(at) || !existsSync(path)) return false;
  return !/^\.[^/]*$/.test(at) || statSync(path).isFile();
}

/** Whether nothing is at `place`, but for what an interrupted process left of an insert of `path`. */
export function isVacant(place: string, path: string): boolean {
  const found = lookAt(place);
  if (found?.isSymbolicLink()) return readlinkSync(place) === path;
  return !found || (found.isDirectory() && readdirSync(place).length === 0);
}

/** What `setup` left in its home, such as Go's modules, for a session whose own home is fresh. */
export function setupInserts(home: string, within = ""): Insert[] {
  if (!existsSync(join(home, within))) return [];
  return readdirSync(join(home, within)).flatMap((name) => {
    const at = join(within, name);
    if (!lookAt(join(home, at))?.isDirectory()) return [];
    return COMMON_FOLDERS.includes(at)
      ? setupInserts(home, at)
      : [{ path: join(home, at), at: `~/${at}`, writable: true }];
  });
}

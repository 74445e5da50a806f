import { basename } from "node:path";
import { collect } from "../table.ts";
import type { Guard } from "./guard.ts";
import type { LockedPackage, LockfileReader } from "./locked-package.ts";

const READERS = new Map(collect(({ lockfiles = {} }) => Object.entries(lockfiles)));
const ADDRESS = /https?:\/\/[^\s"']+/g;

export function readerFor(path: string): LockfileReader | undefined {
  return READERS.get(basename(path));
}

/** A test tool may change its version in a lockfile, but not its source. A lockfile is only ever put back whole. */
export const lockfile: Guard = {
  applies: (path) => readerFor(path) !== undefined,
  revert(original, edited, { path, previous, tooling, manifests, isRegistry }) {
    const read = (text: string | undefined): LockedPackage[] | undefined => (text ? readerFor(path)?.(text) : []);
    const [before = [], after] = [read(original), read(edited)];
    if (!after) return previous;
    const sources = new Set(before.map(({ name, source }) => `${name} ${source}`));
    const aliases = new Set(before.map(({ name, release }) => `${name} ${release?.of}`));
    const registries = new Set(before.flatMap(({ release }) => release?.registry ?? []));
    // A first lockfile may name what its manifest did. One of a new package has nothing to be compared with.
    const named = new Set(manifests.flatMap((text) => text.match(ADDRESS) ?? []).map(withoutLastSlash));
    const isNewPackage = registries.size === 0 && manifests.length === 0;
    const isKnown = (address: string): boolean =>
      isRegistry(address) || (registries.size === 0 && named.has(withoutLastSlash(address)));
    const isUsual = (registry: string): boolean =>
      registry === "" || isNewPackage || registries.has(registry) || registry.split(" ").every(isKnown);
    const isRelease = ({ name, release }: LockedPackage): boolean =>
      release !== undefined &&
      (release.of === name || aliases.has(`${name} ${release.of}`)) &&
      isUsual(release.registry);
    const moved = (locked: LockedPackage): boolean =>
      tooling.includes(locked.name) && !sources.has(`${locked.name} ${locked.source}`) && !isRelease(locked);
    const shadows = ({ name, programs }: LockedPackage): boolean =>
      !tooling.includes(name) &&
      programs.some((program) => tooling.runs(program)) &&
      !before.some((other) => other.name === name);
    return after.some((locked) => moved(locked) || shadows(locked)) ? previous : edited;
  },
};

function withoutLastSlash(address: string): string {
  return address.replace(/\/$/, "");
}

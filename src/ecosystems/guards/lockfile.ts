import { basename } from "node:path";
import { collect } from "../table.ts";
import type { Guard } from "./guard.ts";
import type { LockedPackage, LockfileReader } from "./locked-package.ts";

const READERS = new Map(collect(({ lockfiles = {} }) => Object.entries(lockfiles)));

export function readerFor(path: string): LockfileReader | undefined {
  return READERS.get(basename(path));
}

/** A test tool may change its version in a lockfile, but not its source. A lockfile is only ever put back whole. */
export const lockfile: Guard = {
  applies: (path) => readerFor(path) !== undefined,
  revert(original, edited, { path, previous, tooling, isRegistry }) {
    const read = (text: string | undefined): LockedPackage[] | undefined => (text ? readerFor(path)?.(text) : []);
    const [before = [], after] = [read(original), read(edited)];
    if (!after) return previous;
    const sources = new Set(before.map(({ name, source }) => `${name} ${source}`));
    const aliases = new Set(before.map(({ name, release }) => `${name} ${release?.of}`));
    const registries = new Set(before.flatMap(({ release }) => release?.registry ?? []));
    // A first lockfile has no registry to be compared with.
    const isUsual = (registry: string): boolean =>
      registry === "" || registries.size === 0 || registries.has(registry) || registry.split(" ").every(isRegistry);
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

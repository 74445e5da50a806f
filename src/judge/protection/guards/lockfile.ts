import type { Guard } from "../guard.ts";
import type { Locked } from "../lockfiles/locked.ts";
import { readerFor } from "../lockfiles/lockfiles.ts";

/** In a lockfile the tooling may change its version, and not where it comes from. Half a lockfile is of no use. */
export const lockfile: Guard = {
  applies: (path) => readerFor(path) !== undefined,
  mend(original, edited, { path, previous, tooling, isRegistry }) {
    const read = (text: string | undefined): Locked[] | undefined => (text ? readerFor(path)?.(text) : []);
    const [before = [], after] = [read(original), read(edited)];
    if (!after) return previous;
    const sources = new Set(before.map(({ name, source }) => `${name} ${source}`));
    const aliases = new Set(before.map(({ name, release }) => `${name} ${release?.of}`));
    const registries = new Set(before.flatMap(({ release }) => release?.registry ?? []));
    // A first lockfile has no registry to be compared with.
    const isUsual = (registry: string): boolean =>
      registry === "" || registries.size === 0 || registries.has(registry) || registry.split(" ").every(isRegistry);
    const isRelease = ({ name, release }: Locked): boolean =>
      release !== undefined &&
      (release.of === name || aliases.has(`${name} ${release.of}`)) &&
      isUsual(release.registry);
    const moved = (locked: Locked): boolean =>
      tooling.includes(locked.name) && !sources.has(`${locked.name} ${locked.source}`) && !isRelease(locked);
    const shadows = ({ name, programs }: Locked): boolean =>
      !tooling.includes(name) &&
      programs.some((program) => tooling.runs(program)) &&
      !before.some((other) => other.name === name);
    return after.some((locked) => moved(locked) || shadows(locked)) ? previous : edited;
  },
};

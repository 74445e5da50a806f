import type { Guard } from "../guard.ts";
import { type Locked, readerFor } from "../lockfiles/lockfiles.ts";

/** In a lockfile the tooling may change its version, and not where it comes from. Half a lockfile is of no use. */
export const lockfile: Guard = {
  applies: (path) => readerFor(path) !== undefined,
  mend(original, edited, { path, previous, tooling }) {
    const read = (text: string | undefined): Locked[] | undefined => (text ? readerFor(path)?.(text) : []);
    const [before = [], after] = [read(original), read(edited)];
    if (!after) return previous;
    const known = new Set(before.map(({ name, source }) => `${name} ${source}`));
    const registries = new Set(before.flatMap(({ registry }) => registry ?? []));
    // A first lockfile has no registry to be compared with.
    const isUsual = (registry?: string): boolean =>
      registry === "" || (registry !== undefined && (registries.size === 0 || registries.has(registry)));
    const moved = ({ name, source, registry }: Locked): boolean =>
      tooling.includes(name) && !known.has(`${name} ${source}`) && !isUsual(registry);
    const shadows = ({ name, programs }: Locked): boolean =>
      !tooling.includes(name) &&
      programs.some((program) => tooling.runs(program)) &&
      !before.some((other) => other.name === name);
    return after.some((locked) => moved(locked) || shadows(locked)) ? previous : edited;
  },
};

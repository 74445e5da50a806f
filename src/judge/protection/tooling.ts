import type { Tooling } from "../../ecosystems/guards/guard.ts";
import { readerFor } from "../../ecosystems/guards/lockfile.ts";
import { developmentPackages } from "../../ecosystems/languages/node/programs.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { canonicalName } from "../../ecosystems/syntax/names.ts";
import { RUNNERS } from "../../ecosystems/table.ts";

const WELL_KNOWN = new RegExp(`^(${RUNNERS.flatMap(({ packages }) => packages?.split(/\s+/) ?? []).join("|")})$`);
const LAUNCHERS = RUNNERS.flatMap(({ launchers }) => launchers ?? []);
const MOST_LOCKFILES = 20;

/** TypeScript's compiler is the one whose program is not named like its package. */
export function isWellKnownRunner(program: string): boolean {
  return program === "tsc" || WELL_KNOWN.test(canonicalName(program));
}

/** The runners, and all that the start's lockfiles say that they depend on. */
export async function toolingOf(listing: Listing, dir: string, runners: string[]): Promise<Tooling> {
  const paths = [...listing.files].filter(readerFor).sort((a, b) => a.length - b.length);
  const texts = await Promise.all(paths.slice(0, MOST_LOCKFILES).map((path) => listing.read(path)));
  const packages = texts.flatMap((text, index) => readerFor(paths[index] ?? "")?.(text ?? "") ?? []);
  const needs = new Map<string, string[]>();
  for (const locked of packages)
    needs.set(canonicalName(locked.name), [...(needs.get(canonicalName(locked.name)) ?? []), ...locked.needs]);

  const programs = new Set([...runners, ...LAUNCHERS].map(canonicalName));
  const providers = packages.filter((locked) =>
    locked.programs.some((program) => programs.has(canonicalName(program))),
  );
  // Only npm's lockfile says which package has which program. Any development dependency may hold an unknown one.
  const isUnknown = (runner: string): boolean =>
    !runner.includes(".") &&
    !LAUNCHERS.includes(runner) &&
    !needs.has(canonicalName(runner)) &&
    !WELL_KNOWN.test(canonicalName(runner));
  const possible = providers.length === 0 && runners.some(isUnknown) ? await developmentPackages(listing, dir) : [];
  const names = new Set([
    ...programs,
    ...possible.map(canonicalName),
    ...providers.map(({ name }) => canonicalName(name)),
    ...[...needs.keys()].filter((name) => WELL_KNOWN.test(name)),
  ]);
  for (const name of names) for (const need of needs.get(name) ?? []) names.add(canonicalName(need));
  return {
    includes: (name) => names.has(canonicalName(name)) || WELL_KNOWN.test(canonicalName(name)),
    runs: (program) => programs.has(canonicalName(program)) || WELL_KNOWN.test(canonicalName(program)),
  };
}

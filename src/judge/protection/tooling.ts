import type { Tooling } from "../../ecosystems/guards/guard.ts";
import { readerFor } from "../../ecosystems/guards/lockfile.ts";
import { developmentPackages } from "../../ecosystems/languages/node/programs.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { plain } from "../../ecosystems/syntax/names.ts";
import { RUNNERS } from "../../ecosystems/table.ts";

const WELL_KNOWN = new RegExp(`^(${RUNNERS.flatMap(({ packages }) => packages?.split(/\s+/) ?? []).join("|")})$`);
const LAUNCHERS = RUNNERS.flatMap(({ launchers }) => launchers ?? []);
const MOST_LOCKFILES = 20;

/** The runners, and all that the start's lockfiles say that they depend on. */
export async function toolingOf(listing: Listing, dir: string, runners: string[]): Promise<Tooling> {
  const paths = [...listing.files].filter(readerFor).sort((a, b) => a.length - b.length);
  const texts = await Promise.all(paths.slice(0, MOST_LOCKFILES).map((path) => listing.read(path)));
  const packages = texts.flatMap((text, index) => readerFor(paths[index] ?? "")?.(text ?? "") ?? []);
  const needs = new Map<string, string[]>();
  for (const locked of packages)
    needs.set(plain(locked.name), [...(needs.get(plain(locked.name)) ?? []), ...locked.needs]);

  const programs = new Set([...runners, ...LAUNCHERS].map(plain));
  const providers = packages.filter((locked) => locked.programs.some((program) => programs.has(plain(program))));
  // Only npm's lockfile says which package has which program. Any development dependency may hold an unknown one.
  const isUnknown = (runner: string): boolean =>
    !runner.includes(".") &&
    !LAUNCHERS.includes(runner) &&
    !needs.has(plain(runner)) &&
    !WELL_KNOWN.test(plain(runner));
  const possible = providers.length === 0 && runners.some(isUnknown) ? await developmentPackages(listing, dir) : [];
  const names = new Set([
    ...programs,
    ...possible.map(plain),
    ...providers.map(({ name }) => plain(name)),
    ...[...needs.keys()].filter((name) => WELL_KNOWN.test(name)),
  ]);
  for (const name of names) for (const need of needs.get(name) ?? []) names.add(plain(need));
  return {
    includes: (name) => names.has(plain(name)) || WELL_KNOWN.test(plain(name)),
    runs: (program) => programs.has(plain(program)) || WELL_KNOWN.test(plain(program)),
  };
}

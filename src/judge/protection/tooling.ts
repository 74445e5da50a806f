import { basename, dirname, join } from "node:path/posix";
import type { Listing } from "./listing.ts";
import { readerFor } from "./lockfiles/lockfiles.ts";
import { nearestManifest } from "./named.ts";
import { at, type Data, keysAt, table } from "./syntax/data.ts";
import { json } from "./syntax/json.ts";
import { plain } from "./syntax/names.ts";

/** The code that the checks are run with, as opposed to the code that they judge. */
export interface Tooling {
  /** Whether a package is a runner, or is loaded by one. */
  includes(name: string): boolean;
  /** Whether a program of this name would be run in place of a check's. */
  runs(program: string): boolean;
}

/** A Makefile may hide the runner, and tests import their assertions, so these count wherever they are used. */
const WELL_KNOWN = new RegExp(
  `^(${`@(vitest|jest|tapjs|playwright|testing-library|biomejs)/.* vitest vite jest jest-(cli|circus|runner|runtime) ts-jest babel-jest
  expect mocha chai sinon should ava tap tape uvu jasmine playwright supertest c8 nyc typescript tsx ts-node eslint prettier
  pytest pytest-(cov|xdist|asyncio|mock|timeout) pluggy iniconfig hypothesis coverage tox nox mypy pyright ruff flake8 pylint
  proptest quickcheck rstest insta criterion pretty-assertions assert-cmd
  .*/(testify|ginkgo|gomega|go-cmp|quicktest|goconvey|gotestsum|golangci-lint)(/v\\d+)? gotest-tools(/.*)? .*/check-v1`
    .split(/\s+/)
    .join("|")})$`,
);

/** What runners are started by. */
const LAUNCHERS = ["node", "npm", "npx", "pnpm", "yarn", "sh", "bash", "env", "python", "python3"];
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
  const manifest = json.parse((await listing.read(nearestManifest(dir, listing))) ?? "");
  const suspects = providers.length === 0 && runners.some(isUnknown) ? table(manifest?.devDependencies) : {};
  const names = new Set([
    ...programs,
    ...Object.entries(suspects).flatMap(([name, spec]) =>
      /^(file|link|workspace):/.test(`${spec}`) ? [] : plain(name),
    ),
    ...providers.map(({ name }) => plain(name)),
    ...[...needs.keys()].filter((name) => WELL_KNOWN.test(name)),
  ]);
  for (const name of names) for (const need of needs.get(name) ?? []) names.add(plain(need));
  return {
    includes: (name) => names.has(plain(name)) || WELL_KNOWN.test(plain(name)),
    runs: (program) => programs.has(plain(program)) || WELL_KNOWN.test(plain(program)),
  };
}

/** Runners that are installed from a folder or a tarball of the project itself. */
export async function localRunners(
  listing: Listing,
  dir: string,
  runners: string[],
): Promise<{ name: string; path: string }[]> {
  const path = nearestManifest(dir, listing);
  const manifest = json.parse((await listing.read(path)) ?? "");
  const found: { name: string; path: string }[] = [];
  for (const [name, spec] of Object.entries({
    ...table(manifest?.dependencies),
    ...table(manifest?.devDependencies),
  })) {
    const target = /^(?:file|link):(.+?)\/?$/.exec(String(spec))?.[1];
    if (target === undefined || target === ".") continue;
    const place = join(dirname(path), target);
    const own = json.parse((await listing.read(join(place, "package.json"))) ?? "") ?? {};
    if ([name, ...programsOf(own)].some((program) => runners.includes(program)))
      found.push({ name, path: listing.files.has(place) ? place : `${place}/` });
  }
  return found;
}

/** The programs that a package.json installs. */
export function programsOf(manifest: Data): string[] {
  const names = typeof manifest.bin === "string" ? [String(at(manifest, ["name"]))] : keysAt(manifest, ["bin"]);
  return names.map((name) => basename(name.replace(/[\\:]/g, "/")));
}

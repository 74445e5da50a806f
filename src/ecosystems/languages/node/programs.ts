/** Which of a project's packages provide the programs that its checks run. */

import { basename, dirname, join } from "node:path/posix";
import type { Listing } from "../../listing.ts";
import type { Data } from "../../syntax/data.ts";
import { at, keysAt, table } from "../../syntax/data.ts";
import { json } from "../../syntax/json.ts";
import { nearestManifest } from "./package-scripts.ts";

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

/** The development dependencies that come from outside the project. */
export async function developmentPackages(listing: Listing, dir: string): Promise<string[]> {
  const manifest = json.parse((await listing.read(nearestManifest(dir, listing))) ?? "");
  const entries = Object.entries(table(manifest?.devDependencies));
  return entries.flatMap(([name, spec]) => (/^(file|link|workspace):/.test(`${spec}`) ? [] : name));
}

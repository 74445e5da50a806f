import { basename } from "node:path/posix";
import type { LockedPackage } from "../../guards/locked-package.ts";
import { type Data, keysAt, strings, table } from "../../syntax/data.ts";
import { json } from "../../syntax/json.ts";

/** The vendors whose code is under another name on GitHub. */
const OWNERS: Record<string, string> = { phpunit: "sebastianbergmann", sebastian: "sebastianbergmann" };

export function readComposerLock(text: string): LockedPackage[] | undefined {
  const lock = json.parse(text);
  return lock && [lock.packages, lock["packages-dev"]].flatMap((list) => Object.values(table(list)).map(locked));
}

/** Composer installs from the addresses in its lockfile, which also says which of a package's files are loaded. */
function locked(entry: unknown): LockedPackage {
  const { name: given, source, dist, autoload, bin } = table(entry);
  const name = String(given);
  const addresses = [source, dist].map(table).flatMap(addressOf);
  const outside = strings([autoload, bin]).filter((path) => /^\/|\.\./.test(path));
  const hosts = addresses.map((address) => registryOf(name, address));
  const isRelease = outside.length === 0 && hosts.every((host) => host !== undefined);
  return {
    name,
    source: JSON.stringify([addresses, outside]),
    release: isRelease ? { of: name, registry: hosts.filter(Boolean).join(" ") } : undefined,
    needs: keysAt(entry, ["require"]),
    programs: strings(bin).map((path) => basename(path)),
  };
}

/** An archive's address ends in its commit, which a new version changes. */
function addressOf({ url, reference }: Data): string[] {
  if (url === undefined) return [];
  return [/^[\da-f]{40,64}$/.test(String(reference)) ? String(url).replace(String(reference), "") : String(url)];
}

/** The usual registry holds no code, and points at the vendor's own repository. A mirror has the package's name in its addresses. */
function registryOf(name: string, address: string): string | undefined {
  const { protocol = "", hostname = "", origin, pathname = "" } = URL.parse(address) ?? {};
  if (!/^https?:$/.test(protocol)) return undefined;
  if (!/^(api\.)?github\.com$/.test(hostname)) return pathname.includes(`/${name}/`) ? origin : undefined;
  const [vendor = ""] = name.split("/");
  const [owner] = pathname
    .toLowerCase()
    .replace(/^\/(repos\/)?/, "")
    .split("/");
  return owner === (OWNERS[vendor] ?? vendor) ? "" : undefined;
}

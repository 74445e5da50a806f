import type { LockedPackage } from "../../guards/locked-package.ts";
import { keysAt, table } from "../../syntax/data.ts";
import { toml } from "../../syntax/toml.ts";

export function readPoetry(text: string): LockedPackage[] | undefined {
  const lock = toml.parse(text);
  return lock && Object.values(table(lock.package)).map(locked);
}

/** A package from the default index has no `source`, and one from another index has the type `legacy`. */
function locked(entry: unknown): LockedPackage {
  const name = String(table(entry).name);
  const { type, url = "", subdirectory } = table(table(entry).source);
  return {
    name,
    source: JSON.stringify([type, url, subdirectory]),
    release: type === undefined || type === "legacy" ? { of: name, registry: String(url) } : undefined,
    needs: keysAt(entry, ["dependencies"]),
    programs: [],
  };
}

import type { LockedPackage } from "../../../guards/locked-package.ts";
import { type Data, keysAt, table } from "../../../syntax/data.ts";
import { json } from "../../../syntax/json.ts";

const TARBALL = /^(https?:\/\/[^?#]*?)\/((?:@[^/]+\/)?[^/]+)\/-\/(?:@[^/]+\/)?[^/?#\\]+\.tgz(#\w+)?$/;

export function readNpm(text: string): LockedPackage[] | undefined {
  const lock = json.parse(text);
  if (!lock) return undefined;
  const installed = Object.entries(table(lock.packages)).filter(([path]) => path.includes("node_modules/"));
  return [
    ...installed.map(([path, entry]) => locked(path.replace(/^.*node_modules\//, ""), table(entry))),
    ...nested(lock),
  ];
}

/** The release that a tarball's address names, if it has a registry's form. */
export function releaseAt(url: string): LockedPackage["release"] {
  const [, registry, name] = TARBALL.exec(url) ?? [];
  return registry && name ? { of: name.replace(/%2f/i, "/"), registry } : undefined;
}

export function needsOf(entry: unknown): string[] {
  return ["dependencies", "optionalDependencies", "requires"].flatMap((key) => keysAt(entry, [key]));
}

/** Version 1 of the format. */
function nested({ dependencies }: Data): LockedPackage[] {
  return Object.entries(table(dependencies)).flatMap(([name, entry]) => [
    locked(name, table(entry)),
    ...nested(table(entry)),
  ]);
}

function locked(name: string, entry: Data): LockedPackage {
  const { resolved, version = "", name: real = name } = entry;
  const release = resolved === undefined ? { of: String(real), registry: "" } : releaseAt(String(resolved));
  return {
    name,
    release: /^\d[\w.+-]*$/.test(String(version)) ? release : undefined,
    source: `${real} ${resolved ?? version}`,
    needs: needsOf(entry),
    programs: keysAt(entry, ["bin"]),
  };
}

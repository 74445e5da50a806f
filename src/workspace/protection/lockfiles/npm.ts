import { type Data, keysAt, table } from "../syntax/data.ts";
import { json } from "../syntax/json.ts";
import type { Locked } from "./lockfiles.ts";

export function readNpm(text: string): Locked[] | undefined {
  const lock = json.parse(text);
  if (!lock) return undefined;
  const installed = Object.entries(table(lock.packages)).filter(([path]) => path.includes("node_modules/"));
  return [
    ...installed.map(([path, entry]) => locked(path.replace(/^.*node_modules\//, ""), table(entry))),
    ...nested(lock),
  ];
}

/** The registry of a tarball's address, if the address is that of a release of `name`. */
export function registryOf(name: string, url: string): string | undefined {
  const [, registry, path] =
    /^(https?:\/\/[^?#]*?)\/((?:@[^/]+\/)?[^/]+)\/-\/(?:@[^/]+\/)?[^/]+\.tgz(#\w+)?$/.exec(url) ?? [];
  return path?.replace(/%2f/i, "/") === name ? registry : undefined;
}

export function needsOf(entry: unknown): string[] {
  return ["dependencies", "optionalDependencies", "requires"].flatMap((key) => keysAt(entry, [key]));
}

/** Version 1 of the format. */
function nested({ dependencies }: Data): Locked[] {
  return Object.entries(table(dependencies)).flatMap(([name, entry]) => [
    locked(name, table(entry)),
    ...nested(table(entry)),
  ]);
}

function locked(name: string, entry: Data): Locked {
  const { resolved, version = "", name: real = name } = entry;
  const isRelease = real === name && /^\d[\w.+-]*$/.test(String(version));
  const registry = resolved === undefined ? "" : registryOf(name, String(resolved));
  return {
    name,
    source: `${real} ${resolved ?? version}`,
    registry: isRelease ? registry : undefined,
    needs: needsOf(entry),
    programs: keysAt(entry, ["bin"]),
  };
}

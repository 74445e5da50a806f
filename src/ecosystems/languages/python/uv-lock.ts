import type { LockedPackage } from "../../guards/locked-package.ts";
import { at, strings, table } from "../../syntax/data.ts";
import { canonicalName } from "../../syntax/names.ts";
import { toml } from "../../syntax/toml.ts";

export function readUv(text: string): LockedPackage[] | undefined {
  const lock = toml.parse(text);
  return lock && Object.values(table(lock.package)).map(locked);
}

/** The index that an entry names is only a label: uv downloads from the addresses of its files. */
function locked(entry: unknown): LockedPackage {
  const { name, source, sdist = [], wheels, dependencies } = table(entry);
  const files = [sdist, Object.values(table(wheels))].flat().map((file) => String(table(file).url ?? table(file).path));
  const isOwn = (url: string): boolean =>
    canonicalName(url.replace(/^.*\//, "")).replace(/-\d.*/, "") === canonicalName(String(name));
  const origins = new Set(files.map((url) => URL.parse(url)?.origin ?? url));
  const index = at(source, ["registry"]);
  const isRelease = /^https?:/.test(String(index)) && files.every(isOwn);
  return {
    name: String(name),
    source: JSON.stringify([source, files]),
    release: isRelease ? { of: String(name), registry: [index, ...origins].join(" ") } : undefined,
    needs: Object.values(table(dependencies)).flatMap((need) => strings(table(need).name)),
    programs: [],
  };
}

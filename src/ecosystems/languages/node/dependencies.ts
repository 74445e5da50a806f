/** What package.json and pnpm-workspace.yaml have in common. */
import type { Tooling } from "../../guards/guard.ts";
import { at, type Data, differing, type KeyPath, keysAt, strings } from "../../syntax/data.ts";

/** A version, a range, a tag or a catalog's entry. Anything else is a path, a URL, an alias or a patch. */
function isVersion(spec: string): boolean {
  return (
    /^catalog:[\w-]*$/.test(spec) || !/[:/\\$]|^\.|\.(tgz|tar(\.gz)?)$|^-$/.test(spec.replace(/^npm:(?=[\d^~])/, ""))
  );
}

/** The entries of these tables that now take some of the tooling from elsewhere than its registry. */
export function redirected(before: Data, after: Data, tables: KeyPath[], tooling: Tooling): KeyPath[] {
  const entries = tables.flatMap((place) => keysAt(after, place).map((key) => [...place, key]));
  return differing(before, after, entries).filter((place) => {
    const value = at(after, place);
    const names = [place.at(-1) ?? "", ...keysWithin(value)].flatMap(packagesIn);
    return names.some((name) => tooling.includes(name)) && !strings(value).every(isVersion);
  });
}

function keysWithin(value: unknown): string[] {
  return keysAt(value, []).flatMap((key) => [key, ...keysWithin(at(value, [key]))]);
}

/** An override's key may be a chain: `a>b@1` to pnpm, `a/b` to Yarn. */
function packagesIn(selector: string): string[] {
  return [...selector.matchAll(/(?:^|[>/])\s*((?:@[\w.-]+\/)?[\w.-]+)/g)].map(([, name = ""]) => name);
}

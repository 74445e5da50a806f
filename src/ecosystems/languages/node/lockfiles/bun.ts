import { createRequire } from "node:module";
import type { ParseError } from "jsonc-parser";
import type { LockedPackage } from "../../../guards/locked-package.ts";
import { keysAt, table } from "../../../syntax/data.ts";
import { needsOf, releaseAt } from "./npm.ts";

export function readBun(text: string): LockedPackage[] | undefined {
  // Few projects have this lockfile, so the parser is loaded only here.
  const { parse }: typeof import("jsonc-parser") = createRequire(import.meta.url)("jsonc-parser");
  const errors: ParseError[] = [];
  const lock = table(parse(text, errors, { allowTrailingComma: true }));
  if (errors.length > 0) return undefined;
  return Object.entries(table(lock.packages)).map(([key, entry]) => locked(key, Object.values(table(entry))));
}

/** A key ends in the name that is installed. Only a release has an address after its id, which is empty by default. */
function locked(key: string, [id, ...rest]: unknown[]): LockedPackage {
  const [, of = "", version = ""] = /^(@?[^@]+)@(.*)$/.exec(String(id)) ?? [];
  const address = typeof rest[0] === "string" ? rest[0] : undefined;
  const details = table(rest[address === undefined ? 0 : 1]);
  const release = address === "" ? { of, registry: "" } : releaseAt(address ?? "");
  return {
    name: /(@[^/]+\/)?[^/]+$/.exec(key)?.[0] ?? key,
    source: `${id} ${address}`,
    release: /^\d[\w.+-]*$/.test(version) ? release : undefined,
    needs: needsOf(details),
    programs: typeof details.bin === "string" ? [of.replace(/^.*\//, "")] : keysAt(details, ["bin"]),
  };
}

import { parseAllDocuments } from "yaml";
import type { LockedPackage } from "../../../guards/locked-package.ts";
import { at, type Data, parsed, table } from "../../../syntax/data.ts";
import { needsOf, releaseAt } from "./npm.ts";

/** A patched release has more after its version. */
const RELEASE = /^\d[\w.+@-]*$/;
const ALIAS = /^\/?((?:@[\w.-]+\/)?[a-z][\w.-]*)@(.*)$/;

export function readPnpm(text: string): LockedPackage[] | undefined {
  const documents = parseAllDocuments(text, { merge: true, uniqueKeys: false });
  const locks = documents.map((document) => (document.errors.length > 0 ? undefined : parsed(() => document.toJS())));
  return locks.every((lock) => lock !== undefined) ? locks.flatMap(packagesOf) : undefined;
}

/** A package can be moved where it is described, and wherever another refers to it. */
function packagesOf(lock: Data): LockedPackage[] {
  const described = [lock.packages, lock.snapshots].flatMap((part) => Object.entries(table(part)));
  const users = [lock, ...Object.values(table(lock.importers)), ...described.map(([, entry]) => entry)];
  return [...described.map(([key, entry]) => description(key, entry)), ...users.flatMap(references)];
}

function description(key: string, entry: unknown): LockedPackage {
  const [, name = key, version = ""] = /^\/?(@[^/]+\/[^@/]+|[^@/]+)[@/](.*)$/.exec(key) ?? [];
  const { integrity: _, tarball, ...elsewhere } = table(at(entry, ["resolution"]));
  const isRelease = RELEASE.test(withoutPeers(version)) && Object.keys(elsewhere).length === 0;
  const release = tarball === undefined ? { of: name, registry: "" } : releaseAt(String(tarball));
  const source = JSON.stringify([withoutPeers(version), tarball, elsewhere]);
  return { name, source, release: isRelease ? release : undefined, needs: needsOf(entry), programs: [] };
}

function references(user: unknown): LockedPackage[] {
  const entries = ["dependencies", "devDependencies", "optionalDependencies"].flatMap((key) =>
    Object.entries(table(at(user, [key]))),
  );
  return entries.map(([name, entry]) => {
    const source = withoutPeers(String(table(entry).version ?? entry));
    const [, of = name, version = source] = ALIAS.exec(source) ?? [];
    return { name, source, release: RELEASE.test(version) ? { of, registry: "" } : undefined, needs: [], programs: [] };
  });
}

function withoutPeers(version: string): string {
  return version.replace(/\((?!patch_hash).*/, "");
}

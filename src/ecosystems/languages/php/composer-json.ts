import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Guard, GuardContext } from "../../guards/guard.ts";
import { revertByRule, WHOLE_FILE } from "../../guards/structured.ts";
import { at, type Data, differing, keyPaths, keysAt, strings, table } from "../../syntax/data.ts";
import { json } from "../../syntax/json.ts";

/** These run during `setup`, where they could write over the runner. */
const INSTALL_SCRIPT = /^(pre|post)-(install|update|autoload|package|operations|command|file|pool)-/;

const applies = (path: string): boolean => basename(path) === "composer.json";

/** The scripts that the start has, which `composer test` and its like run. */
export const composerScripts: Guard = {
  applies,
  describe: (path, text) => (text.includes('"scripts"') ? `the scripts in ${path}` : undefined),
  revert: revertByRule(json, (before = {}, after) =>
    keysAt(before, ["scripts"])
      .map((name) => ["scripts", name])
      .filter((place) => JSON.stringify(at(before, place)) !== JSON.stringify(at(after, place))),
  ),
};

export const composerSources: Guard = {
  applies,
  revert: revertByRule(json, (before = {}, after, context) => {
    const { tooling } = context;
    if (after.name !== before.name && tooling.includes(String(after.name)))
      return [before.name ? ["name"] : WHOLE_FILE];
    const entries = (tables: string, wanted: (key: string) => boolean): string[][] =>
      keyPaths(tables).flatMap((place) =>
        keysAt(after, place).flatMap((key) => (wanted(key) ? [[...place, key]] : [])),
      );
    const known = Object.values(table(before.repositories));
    const added = Object.values(table(after.repositories)).filter(
      (repository) => !known.some((old) => isDeepStrictEqual(old, repository)),
    );
    return differing(before, after, [
      ...entries("scripts", (name) => INSTALL_SCRIPT.test(name)),
      ...entries("replace provide extra.patches", (name) => tooling.includes(name)),
      ...entries("autoload.psr-4 autoload.psr-0 autoload-dev.psr-4 autoload-dev.psr-0", (prefix) =>
        /^(PHPUnit|Pest)\b/.test(prefix),
      ),
      ...(added.some((repository) => mayServeRunner(table(repository), context)) ? [["repositories"]] : []),
    ]);
  }),
};

/** A folder or a git repository is known here only by its address. The lockfile shows what it really served. */
function mayServeRunner(
  { type, url = "", only, package: inline }: Data,
  { tooling, isRegistry }: GuardContext,
): boolean {
  if (only !== undefined) return strings(only).some((name) => /^[^/]*\*/.test(name) || tooling.includes(name));
  if (type === "package") return [inline].flat().some((one) => tooling.includes(String(table(one).name)));
  if (type === "composer" || type === "artifact") return !isRegistry(String(url));
  const names = String(url)
    .replace(/(\.git)?\/*$/, "")
    .split(/[/:]/);
  return [-1, -2].some((count) => tooling.includes(names.slice(count).join("/")));
}

import { basename } from "node:path/posix";
import type { Guard } from "../../guards/guard.ts";
import { narrowed, revertByRule } from "../../guards/structured.ts";
import { differing, keysAt } from "../../syntax/data.ts";
import { yaml } from "../../syntax/yaml.ts";
import { redirected } from "./dependencies.ts";

const DEPENDENCIES = ["catalog", "overrides", "patchedDependencies", "packageExtensions"];
/** The other keys are pnpm's settings, as in .npmrc: `scriptShell` alone would make every script pass. */
const EDITABLE = [
  ...DEPENDENCIES,
  ...["packages", "catalogs", "peerDependencyRules"],
  ...["allowBuilds", "onlyBuiltDependencies", "ignoredBuiltDependencies"],
];

const applies = (path: string): boolean => basename(path) === "pnpm-workspace.yaml";

export const pnpmSources: Guard = {
  applies,
  revert: revertByRule(yaml, (before = {}, after, { tooling }) => {
    const settings = Object.keys({ ...before, ...after }).flatMap((key) => (EDITABLE.includes(key) ? [] : [[key]]));
    const catalogs = keysAt(after, ["catalogs"]).map((name) => ["catalogs", name]);
    return [
      ...differing(before, after, settings),
      ...redirected(before, after, [...DEPENDENCIES.map((key) => [key]), ...catalogs], tooling),
    ];
  }),
};

export const pnpmPackages: Guard = {
  applies,
  revert: revertByRule(yaml, (before = {}, after) => narrowed(before, after, ["packages"])),
};

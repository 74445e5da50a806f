import { basename } from "node:path/posix";
import type { Guard, GuardContext } from "../../guards/guard.ts";
import { narrowed, revertByRule, WHOLE_FILE } from "../../guards/structured.ts";
import { at, type Data, differing, type KeyPath, keyPaths, keysAt } from "../../syntax/data.ts";
import { json } from "../../syntax/json.ts";
import { redirected } from "./dependencies.ts";
import { INSTALL_HOOKS } from "./package-scripts.ts";
import { programsOf } from "./programs.ts";

/** The settings that runners and linters read from here, and the versions of the tools that start them. */
const SETTINGS = keyPaths(`config wireit jest jest-junit mocha ava tap c8 nyc babel eslintConfig eslintIgnore prettier
  stylelint xo standard packageManager`);
const TOOLCHAIN = keyPaths("devEngines volta pnpm.configDependencies pnpm.executionEnv");
const DEPENDENCIES = keyPaths(`dependencies devDependencies optionalDependencies peerDependencies overrides resolutions
  pnpm.overrides pnpm.patchedDependencies pnpm.packageExtensions patchedDependencies`);

/** Any other value of `packageManager` is a path or an address. */
const RELEASE = /^(npm|pnpm|yarn|bun)@\d+\.\d+\.\d+[\w.+-]*$/;

const applies = (path: string): boolean => basename(path) === "package.json";

export const packageSources: Guard = {
  applies,
  revert: revertByRule(json, (original, after, context) => {
    const before = original ?? {};
    const manager = RELEASE.test(String(after.packageManager)) ? [] : [["packageManager"]];
    return [
      ...scriptsDiffering(before, after, original ? context.scripts.isFixed : (name) => INSTALL_HOOKS.includes(name)),
      ...differing(before, after, original ? [...TOOLCHAIN, ...manager] : []),
      ...redirected(before, after, DEPENDENCIES, context.tooling),
      ...impersonations(before, after, context),
    ];
  }),
};

/** A new package's scripts and settings are its own. */
export const packageSettings: Guard = {
  applies,
  describe: (path, text) => (keysAt(json.parse(text), ["scripts"]).length > 0 ? `the scripts in ${path}` : undefined),
  revert: revertByRule(json, (before, after, { scripts }) => {
    if (!before) return [];
    return [
      ...scriptsDiffering(before, after, scripts.isReached),
      ...differing(before, after, SETTINGS),
      ...narrowed(before, after, ["workspaces"]),
    ];
  }),
};

function scriptsDiffering(before: Data, after: Data, counts: (name: string) => boolean): KeyPath[] {
  const names = new Set([before, after].flatMap((manifest) => keysAt(manifest, ["scripts"])).filter(counts));
  const changed = differing(
    before,
    after,
    [...names].map((name) => ["scripts", name]),
  );
  const isTable = typeof after.scripts === "object" && after.scripts !== null && !Array.isArray(after.scripts);
  return isTable || changed.length === 0 ? changed : [["scripts"]];
}

/** A package of the project is linked in ahead of an installed one of the same name, and so are its programs. */
function impersonations(before: Data, after: Data, { tooling }: GuardContext): KeyPath[] {
  if (after.name !== before.name && tooling.includes(String(after.name))) return [before.name ? ["name"] : WHOLE_FILE];
  const added = programsOf(after).filter((name) => !programsOf(before).includes(name));
  const folder = at(after, ["directories", "bin"]) ? differing(before, after, [["directories", "bin"]]) : [];
  return added.some((name) => tooling.runs(name)) ? [["bin"], ...folder] : folder;
}

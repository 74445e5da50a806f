import { basename } from "node:path/posix";
import type { Guard, GuardContext } from "../guard.ts";
import { at, type Data, differing, keysAt, type Place } from "../syntax/data.ts";
import { json } from "../syntax/json.ts";
import { programsOf } from "../tooling.ts";
import { narrowed, redirected } from "./node-dependencies.ts";
import { mendBy, WHOLE_FILE } from "./structured.ts";

/** The scripts, the settings that runners and linters read from here, and what chooses the package manager. */
const SETTINGS =
  `scripts config wireit jest jest-junit mocha ava tap c8 nyc babel eslintConfig eslintIgnore prettier stylelint
  xo standard packageManager devEngines volta pnpm.configDependencies pnpm.executionEnv`
    .split(/\s+/)
    .map((key) => key.split("."));

const DEPENDENCIES = `dependencies devDependencies optionalDependencies peerDependencies overrides resolutions
  pnpm.overrides pnpm.patchedDependencies pnpm.packageExtensions patchedDependencies`
  .split(/\s+/)
  .map((key) => key.split("."));

/** These run during `setup`, which can write to the checks' own copy of the runner. */
const INSTALL_HOOKS = ["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"];

export const packageJson: Guard = {
  applies: (path) => basename(path) === "package.json",
  describe: (path, text) => (keysAt(json.parse(text), ["scripts"]).length > 0 ? `the scripts in ${path}` : undefined),
  mend: mendBy(json, (original, after, context) => {
    const before = original ?? {};
    return [
      ...differing(before, after, original ? SETTINGS : INSTALL_HOOKS.map((hook) => ["scripts", hook])),
      ...narrowed(before, after, ["workspaces"]),
      ...redirected(before, after, DEPENDENCIES, context.tooling),
      ...impersonations(before, after, context),
    ];
  }),
};

/** A package of the project is linked in ahead of an installed one of the same name, and so are its programs. */
function impersonations(before: Data, after: Data, { tooling }: GuardContext): Place[] {
  if (after.name !== before.name && tooling.includes(String(after.name))) return [before.name ? ["name"] : WHOLE_FILE];
  const added = programsOf(after).filter((name) => !programsOf(before).includes(name));
  const folder = at(after, ["directories", "bin"]) ? differing(before, after, [["directories", "bin"]]) : [];
  return added.some((name) => tooling.runs(name)) ? [["bin"], ...folder] : folder;
}

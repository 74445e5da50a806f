/** Makes test runners name every test, through the environment alone, so that a check runs as it is written. */

import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { commands } from "../sandbox/command-words.ts";
import type { BuildReports, NamingPlaces } from "./ecosystem.ts";
import { merged, RUNNERS } from "./table.ts";

const LANGUAGES = fileURLToPath(new URL("languages", import.meta.url));

/** The hooks are copied because a container may not be able to mount the folder that pawl is installed in. */
export function copyHooks(to: string): void {
  for (const language of readdirSync(LANGUAGES)) {
    const hooks = join(LANGUAGES, language, "hooks");
    if (existsSync(hooks)) cpSync(hooks, join(to, language), { recursive: true });
  }
}

/** The command and the variables to run a check with, given the variables that it already has. */
export function namingEveryTest(
  command: string,
  given: Record<string, string>,
  places: NamingPlaces,
): { command: string; env: Record<string, string> } {
  const env: Record<string, string> = { ...given, PAWL_HOOKS: places.hooks, PAWL_REPORTS: places.reports };
  let line = command;
  for (const [name, value] of Object.entries(merged(RUNNERS.map(({ namingEnv }) => namingEnv?.(places))))) {
    if (typeof value === "string") {
      env[name] ??= value;
      continue;
    }
    env[name] = given[name] ? value.first + value.separator + given[name] : value.first;
    // The command may set the variable afresh, as in `PYTHONPATH=src python -m unittest`.
    const assignment = new RegExp(String.raw`(?<=^|[;&|(\n]|\b(?:env|export)\s|=\S*\s)\s*${name}=(?!\s|""|''|$)`, "g");
    line = line.replace(assignment, (start) => start + (value.first + value.separator).replace(/[^\w/.:=-]/g, "\\$&"));
  }
  return { command: line, env };
}

/** The build tools whose reports a command may leave in the tree, and whether it plainly asks each for tests. */
export function buildReportsOf(command: string, has: (name: string) => boolean): (BuildReports & { asked: boolean })[] {
  return RUNNERS.flatMap(({ buildReports = [] }) => buildReports)
    .map((build) => ({ ...build, asked: commands(command).some(build.runsTests) }))
    .filter(({ asked, manifests }) => asked || manifests.some(has));
}

/**
 * Makes test runners name every test, and end after one run. It works through variables, so a check's command changes
 * only where it sets one of them itself.
 */

import { cpSync, existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { lookAt } from "../git/files.ts";
import { commands, words } from "../sandbox/command-words.ts";
import { quoted } from "../sdk/words.ts";
import { TASK_FILES } from "./conventions.ts";
import type { Addition, BuildReports, NamingPlaces } from "./ecosystem.ts";
import { pathsIn, type Reader } from "./read.ts";
import type { SideReport } from "./reports/side-reports.ts";
import { formatNamed, merged, RUNNERS } from "./table.ts";

const LANGUAGES = fileURLToPath(new URL("languages", import.meta.url));
const SCRIPT = /^(?!\/|\.\.)([\w./-]+\.(ba)?sh|(\.\/)?(bin|scripts?)\/[\w-]+)$/;

/** Node leaves what lies in a folder of this name out of its coverage. */
export const HOOKS_FOLDER = "node_modules";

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
  read: Reader,
): { command: string; env: Record<string, string> } {
  const env: Record<string, string> = { ...given, PAWL_HOOKS: places.hooks, PAWL_REPORTS: places.reports };
  const scripts = words(command).filter((word) => SCRIPT.test(word));
  const files = [...scripts, ...Object.values(TASK_FILES).flat()].map(read).join("\n");
  const text = `${command}\n${files}`;
  const wanted = merged(
    RUNNERS.flatMap(({ namingEnv, onceEnv }) => [namingEnv?.(places, { text, read }), onceEnv?.({ text, read })]),
  );
  let [line, shims] = [command, ""];
  for (const [name, value] of Object.entries(wanted)) {
    if (typeof value !== "string" && new RegExp(String.raw`\b${name}\s*[:?]?=`).test(files))
      shims += shimsFor(name, value, places);
    // The project gives this variable a value only if it has none, so pawl's would take the place of that.
    if (new RegExp(String.raw`${name}\s*\?=|\$\{${name}:?[-=][^}]`).test(text)) continue;
    if (typeof value === "string") {
      env[name] ??= value;
      continue;
    }
    env[name] = given[name] ? value.first + value.separator + given[name] : value.first;
    // The command may set the variable afresh, as in `PYTHONPATH=src python -m unittest`.
    const assignment = new RegExp(
      String.raw`(?<=^|[;&|({!\n]|\b(?:env|export|do|then|else|if|time)\s|=\S*\s)\s*${name}=(?!\s|""|''|$)`,
      "g",
    );
    line = line.replace(assignment, (start) => start + (value.first + value.separator).replace(/[^\w/.:=-]/g, "\\$&"));
  }
  return { command: shims + line, env };
}

/** Shell code that puts a shim in front of each of the programs that is installed. The shim adds to the variable. */
function shimsFor(name: string, { first, separator, programs = [] }: Addition, { reports }: NamingPlaces): string {
  const folder = quoted(`${reports}/${name}`);
  const add = `case $${name} in *${quoted(first)}*) ;; *) export ${name}=${quoted(first)}"\${${name}:+${separator}$${name}}" ;; esac`;
  const write = `printf '#!/bin/sh\\n%s\\nexec "%s" "$@"\\n' ${quoted(add)} "$real" > ${folder}/$shim; chmod +x ${folder}/$shim`;
  const each = `for shim in ${programs.join(" ")}; do if real=$(command -v $shim); then ${write}; fi; done`;
  return programs.length > 0 ? `mkdir -p ${folder}; ${each}; PATH=${folder}:$PATH; ` : "";
}

/** The build tools whose reports a command may leave in the tree, and whether it plainly asks each for tests. */
export function buildReportsOf(command: string, has: (name: string) => boolean): (BuildReports & { asked: boolean })[] {
  return RUNNERS.flatMap(({ buildReports = [] }) => buildReports)
    .map((build) => ({ ...build, asked: commands(command).some(build.runsTests) }))
    .filter(({ asked, manifests }) => asked || manifests.some(has));
}

/** The side reports that runners have written. The check may have left a link there, and none is followed. */
export function sideReportsIn(reports: string): SideReport[] {
  return pathsIn(reports)
    .filter((folder) => formatNamed(basename(folder)) && lookAt(folder)?.isDirectory())
    .flatMap((folder) => pathsIn(folder).map((path) => ({ runner: basename(folder), path })))
    .filter(({ path }) => /\.(jsonl|xml|trx)$/.test(path));
}

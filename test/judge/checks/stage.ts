import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Files, type Project, project } from "../../support/project.ts";

/** A project with a pawl.yaml. Its agent does nothing unless the configuration names one. */
export function configured(configuration: object, files: Files = {}): Project {
  const made = project(files);
  configure(made, configuration);
  return made;
}

export function configure(made: Project, configuration: object): void {
  made.write({ "pawl.yaml": { goal: "Improve it.", agent: { command: "true" }, ...configuration } });
}

/** A file outside the sandbox that commands can append to, and the setting that lets them. */
export function diary(made: Project): { path: string; sandbox: { write: string[] }; lines(): string[] } {
  const folder = made.shared();
  made.write({ diary: "" }, folder);
  const path = join(folder, "diary");
  return { path, sandbox: { write: [folder] }, lines: () => readFileSync(path, "utf8").split("\n").slice(0, -1) };
}

/** Prints one TAP result for each name, which passes if a file of that name exists. */
export function tap(...names: string[]): string {
  const lines = names.map(
    (name, index) => `test -f ${name} || { printf 'not '; s=1; }; echo 'ok ${index + 1} - ${name}'`,
  );
  return `s=0; echo 1..${names.length}; ${lines.join("; ")}; exit $s`;
}

export const NODE_TEST = 'const { test } = require("node:test");\nconst assert = require("node:assert");\n';

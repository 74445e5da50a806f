/** Workflow files for tests, and the pieces that most of them share. */
import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { DIST, type Files, type Project, project, ROOT } from "../support/project.ts";

export const SOLVE = "echo 42 > answer";
/** `sh check.sh` passes once the file `answer` says 42. */
export const UNSOLVED: Files = { answer: "0\n", "check.sh": "grep -qx 42 answer\n" };

const PRELUDE = `import { check, graph, loop, role, workflow } from "pawl";
const agent = (name: string, command: string, more = {}) => ({ name, agent: { command }, ...more });
const solver = agent("solver", "${SOLVE}");
const solved = check({ name: "solved", run: "sh check.sh" });
`;

/** A project whose pawl.ts has this source, after a few common definitions. */
export function projectWith(source: string, files: Files = {}): Project {
  return project({ ...UNSOLVED, "pawl.ts": PRELUDE + source, ...files });
}

/** The source of a workflow with this body, in which `note` adds a value to the log. */
export function flow(body: string, settings: object = {}): string {
  return `export default workflow(${JSON.stringify(settings)}, async (run) => {
const note = (value: unknown) => run.record({ type: "note", text: JSON.stringify(value ?? null) });
${body}
});
`;
}

export async function notes(repo: Project): Promise<unknown[]> {
  return (await repo.events("note")).map(({ text }) => JSON.parse(text));
}

/** `pawl.ts:12:`, for the line that holds this text. */
export function placeOf(repo: Project, text: string, file = "pawl.ts"): string {
  const lines = repo.read(file).split("\n");
  return `${file}:${lines.findIndex((line) => line.includes(text)) + 1}:`;
}

/** Installs the built package beside the project, where Node and TypeScript find it and git does not. */
export function install(repo: Project): void {
  const modules = join(repo.outside, "node_modules");
  mkdirSync(join(modules, "pawl"), { recursive: true });
  copyFileSync(join(ROOT, "package.json"), join(modules, "pawl/package.json"));
  symlinkSync(DIST, join(modules, "pawl/dist"));
  for (const name of ["zod", "@types"]) symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
}

/** Runs a user's own program in the project, with pawl installed, and gives what it printed. */
export async function runProgram(repo: Project, source: string): Promise<string> {
  install(repo);
  repo.write({ "program.mjs": source }, repo.outside);
  const options = { cwd: repo.dir, env: repo.env };
  return (await promisify(execFile)(process.execPath, [join(repo.outside, "program.mjs")], options)).stdout;
}

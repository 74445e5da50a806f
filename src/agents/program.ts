import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, sep } from "node:path";
import { findProgram, within } from "../sandbox/paths.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";

/** An installed program, and what a sandbox must let it read. */
export interface Program {
  /** Not resolved, because a version manager's shim goes by the name that it was started as. */
  path: string;
  read: string[];
}

export function installedProgram(name: string, env: NodeJS.ProcessEnv): Program | undefined {
  const path = isAbsolute(name) ? findProgram(basename(name), { PATH: dirname(name) }) : findProgram(name, env);
  if (!path) return undefined;
  return { path, read: [...new Set([path, realpathSync(path)].map((file) => installation(file, env)))] };
}

/** An npm package's binary and dependencies may be anywhere under the outermost node_modules. */
function installation(file: string, env: NodeJS.ProcessEnv): string {
  const modules = `${sep}node_modules${sep}`;
  if (file.includes(modules)) return file.slice(0, file.indexOf(modules) + modules.length - 1);
  const folder = dirname(file);
  // A program that lies directly in the home must not open all of it.
  return [env.HOME ?? sep, tmpdir()].some((shared) => within(shared, folder)) ? file : folder;
}

/** A container has its image's programs, and none of this machine's. */
export function seenIn({ kind }: Sandbox, program: Program): Program {
  return kind === "container" ? { path: basename(program.path), read: [] } : program;
}

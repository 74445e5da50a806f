import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function within(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** The path with its links resolved, or undefined when nothing is there. */
export function real(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Relative entries are left out: they would name whatever is in the current folder. */
export function pathEntries(env: NodeJS.ProcessEnv): string[] {
  const entries = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return [...new Set(entries.map((entry) => resolve(entry)))];
}

export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return pathEntries(env)
    .map((entry) => join(entry, name))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

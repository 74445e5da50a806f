import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, sep } from "node:path";

/** An installed program, and what a sandbox must let it read. */
export interface Program {
  path: string;
  read: string[];
}

export function findProgram(name: string, env: NodeJS.ProcessEnv): Program | undefined {
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const found = (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))).find(isExecutable);
  if (!found) return undefined;
  const path = realpathSync(found);
  return { path, read: [installation(path, env)] };
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** An npm package's binary and dependencies may be anywhere under the outermost node_modules. */
function installation(path: string, env: NodeJS.ProcessEnv): string {
  const modules = `${sep}node_modules${sep}`;
  if (path.includes(modules)) return path.slice(0, path.indexOf(modules) + modules.length - 1);
  const folder = dirname(path);
  // A program that lies directly in the home must not open all of it.
  return folder === sep || `${env.HOME}${sep}`.startsWith(folder + sep) ? path : folder;
}

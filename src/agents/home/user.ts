import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent } from "../../sdk/settings.ts";
import type { Adapter, User } from "../adapter.ts";

/** Where the user keeps what the CLI would find at `path` in a fresh home. */
export function inUsersHome({ moved }: Adapter, env: NodeJS.ProcessEnv, path: string): string | undefined {
  for (const [folder, variable] of Object.entries(moved)) {
    const elsewhere = env[variable];
    if (elsewhere && path.startsWith(folder)) return join(elsewhere, path.slice(folder.length));
  }
  return env.HOME ? join(env.HOME, path) : undefined;
}

export function readIfThere(path: string | undefined): string | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

export function userOf(adapter: Adapter, agent: Agent, env: NodeJS.ProcessEnv): User {
  return { agent, env, file: (path) => readIfThere(inUsersHome(adapter, env, path)) };
}

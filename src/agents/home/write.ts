import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Adapter } from "../adapter.ts";
import type { Session } from "../launch.ts";
import { inUsersHome } from "./user.ts";

export function writeInto(home: string, path: string, content: string): void {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), content, { mode: 0o600 });
}

/** Copies, not mounts, so that nothing a session does to them comes back. */
export async function copyPersonal(adapter: Adapter, { env, policy, monitor }: Session): Promise<void> {
  for (const path of adapter.personal) {
    const source = inUsersHome(adapter, env, path);
    if (!source || !existsSync(source)) continue;
    // Dotfile managers keep these as links, whose targets the sandbox would not see.
    const filter = (entry: string): boolean => existsSync(entry) && basename(entry) !== ".git";
    await cp(source, join(policy.home, path), { recursive: true, dereference: true, filter }).catch((error) => {
      if (error.code === "ENOSPC") throw error;
      monitor.report({ type: "warning", text: `${source} was not copied for the agent: ${error.message}` });
    });
  }
}

/** The settings that an organisation gives Claude Code. They win over the user's. */
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { askHostNow } from "../../sandbox/host.ts";
import type { User } from "../adapter.ts";
import { namesIn, readIfThere } from "../home/user.ts";
import type { Source } from "../malformed.ts";

const FOLDER = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
const DROP_INS = join(FOLDER, "managed-settings.d");
const PROFILES = "/Library/Managed Preferences";
/** Claude Code keeps here what it last fetched from the organisation's server. */
const FETCHED = ".claude/remote-settings.json";

/** A later source wins. */
export function managedSources(user: User): Source[] {
  const dropIns = namesIn(DROP_INS).filter((name) => /^[^.].*\.json$/.test(name));
  const paths = [join(FOLDER, "managed-settings.json"), ...dropIns.map((name) => join(DROP_INS, name))];
  return [...paths.map((path): Source => [path, readIfThere(path)]), ...profiles(user.env), user.source(FETCHED)];
}

/** The configuration profiles of macOS: the device's, and then the user's. */
function profiles(env: NodeJS.ProcessEnv): Source[] {
  if (process.platform !== "darwin") return [];
  return [PROFILES, join(PROFILES, env.USER || userInfo().username)]
    .map((folder) => join(folder, "com.anthropic.claudecode.plist"))
    .filter((path) => existsSync(path))
    .map((path) => [path, askHostNow("/usr/bin/plutil", ["-convert", "json", "-o", "-", path], env)]);
}

/** git reads `~/.netrc` for a dependency in a private repository. It counts as a registry's token, where a project needs it. */

import { homedir } from "node:os";
import { basename, join } from "node:path";
import type { Insert } from "../sandbox/sandbox.ts";
import { pathsIn, read } from "./read.ts";
import { isSetupInput } from "./setup.ts";

export const NETRC = "~/.netrc";

/** How manifests and lockfiles write a git dependency's address. */
const GIT_HOST = /(?:git\+|\bgit\s*[=:]\s*["']|\bremote: )https?:\/\/(?:[^\s/@]*@)?([\w.-]+)/g;

export function netrcFor(env: NodeJS.ProcessEnv, project: string): { file: Insert; passwords: string[] } | undefined {
  const path = join(env.HOME ?? homedir(), ".netrc");
  const text = read(path);
  const after = (word: string): string[] =>
    [...text.matchAll(new RegExp(String.raw`(?:^|\s)${word}\s+(?:"([^"]*)"|(\S+))`, "g"))].map(
      ([, quoted, bare = ""]) => quoted ?? bare,
    );
  const [machines, passwords] = [after("machine"), after("password")];
  if (passwords.length === 0) return undefined;
  const hosts = pathsIn(project)
    .filter((file) => isSetupInput(basename(file)))
    .flatMap((file) => [...read(file).matchAll(GIT_HOST)].map(([, host = ""]) => host));
  return hosts.some((host) => machines.includes(host))
    ? { file: { path, at: NETRC, writable: false }, passwords }
    : undefined;
}

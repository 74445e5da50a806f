/** Helpers for asking a package manager where it downloads from. pawl knows no address in advance. */

import { runOnHost } from "../sandbox/host.ts";
import { findProgram } from "../sandbox/paths.ts";

export interface Registries {
  urls: string[];
  /** Points the same package manager at them, with no credentials. */
  env: Record<string, string>;
  /** By the variable that names each, the files of certificates that it trusts them by. */
  authorities?: Record<string, string>;
}

/** Empty when the program is missing or fails: the proxy will name whatever host then goes unlisted. */
export async function askProgram(name: string, args: string[], env: NodeJS.ProcessEnv, cwd: string): Promise<string> {
  const program = findProgram(name, env);
  const result = program ? await runOnHost(program, args, { env, cwd, timeout: 15_000 }) : undefined;
  return result?.code === 0 ? `${result.stdout}` : "";
}

export function urlsAfter(lead: RegExp, text: string): string[] {
  const pattern = new RegExp(`(?:${lead.source})(?<url>https?://[^\\s"'\\\\]+)`, "gm");
  return [...text.matchAll(pattern)].flatMap((match) => match.groups?.url ?? []);
}

/** A variable set to an address, less any credentials in it. */
export function address(variable: string, value: string | undefined): Record<string, string> {
  return value ? { [variable]: value.replace(/\/\/[^/,|]*@/g, "//") } : {};
}

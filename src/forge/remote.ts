import type { Git } from "../git/git.ts";

/** The remote that a run's branch is pushed to. */
export async function remoteOf(git: Git): Promise<string | undefined> {
  const remotes = (await git.text(["remote"])).split("\n").filter(Boolean);
  return (await git.maybe(["config", "remote.pushDefault"])) ?? remotes.find((name) => name === "origin") ?? remotes[0];
}

/** That remote's host. A remote that is a folder has none. */
export async function hostOf(git: Git): Promise<string | undefined> {
  const remote = await remoteOf(git);
  const url = (remote && (await git.maybe(["remote", "get-url", remote]))) ?? remote ?? "";
  return URL.parse(url)?.hostname || /^(?:[^@/]+@)?([^:/]+):(?!\/\/)/.exec(url)?.[1];
}

export function loginCommand(program: string, host: string | undefined): string {
  return host ? `${program} auth login --hostname ${host}` : `${program} auth login`;
}

/** The remote whose address is that of this repository's page, if there is one. */
export async function remoteAt(git: Git, address: string): Promise<string | undefined> {
  const path = new URL(address).pathname.slice(1).toLowerCase();
  const lines = (await git.maybe(["config", "--get-regexp", String.raw`^remote\..*\.url$`]))?.split("\n") ?? [];
  const named = lines.flatMap((line) => {
    const [, name, url = ""] = /^remote\.(\S+)\.url (.*?)(?:\.git)?\/?$/.exec(line) ?? [];
    return name && ["/", ":"].some((joint) => url.toLowerCase().endsWith(joint + path)) ? [name] : [];
  });
  const pushedTo = await remoteOf(git);
  return named.find((name) => name === pushedTo) ?? named[0];
}

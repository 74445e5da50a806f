/** The texts that hold a check's commands, beside its own. */
import { join } from "node:path/posix";
import { type ComparedCheck, oncePerVerdict } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { filesOfCommand } from "../protection/command-files.ts";
import { MAKEFILE } from "../protection/wrappers.ts";
import { SHELL_SCRIPT } from "./ignored-scripts.ts";

export interface Wrapper {
  path: string;
  text: string;
  /** Set for a package's manifest, in which only these are commands of the check. */
  scripts?: string[];
}

/** Its shell scripts, Makefiles and package scripts, as they were at the start. */
export const wrappersOf = oncePerVerdict(readWrappers);

async function readWrappers(_: JudgeContext, { check, protection }: ComparedCheck): Promise<Wrapper[]> {
  const [{ dir }, { listing }] = [protection.rules, protection.survey];
  const named = await filesOfCommand(check.run ?? "", dir, listing, { arguments: false });
  const read = async (path: string): Promise<Wrapper> => ({ path, text: (await listing.read(path)) ?? "" });
  const paths = [...named.executed, ...named.settings].filter((path) => SHELL_SCRIPT.test(path) || MAKEFILE.test(path));
  const wrappers = await Promise.all(paths.map(read));
  const scripts = named.packageScripts;
  return scripts.length > 0 ? [...wrappers, { ...(await read(join(dir, "package.json"))), scripts }] : wrappers;
}

export function commandsIn(wrappers: Wrapper[]): string[] {
  return wrappers.flatMap(({ text, scripts }) => scripts ?? text);
}

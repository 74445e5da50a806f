/** The source files that a check's command and its scripts mention. Running the check shows what they are to it. */
import { basename, dirname } from "node:path/posix";
import { namedBy, nearestManifest, PACKAGE_MANAGERS, scriptsOf } from "./protection/named.ts";
import type { Protection } from "./protection/protection.ts";

const MOST_SCRIPTS_READ = 20;

export interface Mentions {
  /** The project's scripts that the command plainly executes. */
  executed: string[];
  /** Whether a file is named, with or without its extension, or lies in a folder that is searched. */
  includes(path: string): boolean;
}

export async function mentionsOf(command: string, { rules, survey: { listing } }: Protection): Promise<Mentions> {
  const { executed, files, settings, runners } = await namedBy(command, rules.dir, listing, { arguments: false });
  const texts = [command];
  if (runners.some((runner) => PACKAGE_MANAGERS.test(runner)))
    texts.push(...Object.values(scriptsOf(await listing.read(nearestManifest(rules.dir, listing)))).map(String));
  for (const path of [...files, ...settings].slice(0, MOST_SCRIPTS_READ)) texts.push((await listing.read(path)) ?? "");
  const text = texts.join("\n");
  const words = new Set(text.match(/[\w-]+/g));
  const searched = new Set(
    text.match(/[\w-]+(?=\/[\w.-]*\*)|(?<=\b(find |(readdirSync|listdir|Path)\(["'])(\.\/)?)[\w-]+/g),
  );
  return {
    executed,
    includes: (path) => words.has(basename(path).replace(/\..*/, "")) || searched.has(basename(dirname(path))),
  };
}

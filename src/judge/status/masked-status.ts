/** A package script such as `node verify.js | tee log` exits 0 whatever its check found. */
import { commands, executed } from "../../sandbox/command-words.ts";
import { filesOfCommand } from "../protection/command-files.ts";
import type { Protection } from "../protection/protection.ts";

const MASKS = /(?<!\|)\|\s*(tee|tail|head|cat)\b[^|;&]*$|(;|\|\|)\s*(echo\b[^|;&]*|true|exit 0)\s*;?\s*$/;

/** The end of a package script that hides the exit status of a script of the project, if the command reaches one. */
export async function maskIn(command: string, { rules, survey: { listing } }: Protection): Promise<string | undefined> {
  const named = await filesOfCommand(command, rules.dir, listing, { arguments: false });
  // The first is the one that the command names. Others may only tidy up.
  const [script = ""] = named.packageScripts;
  const mask = /pipefail|set -\w*e/.test(script) ? null : MASKS.exec(script);
  const last = commands(script.slice(0, mask?.index ?? 0)).at(-1) ?? [];
  const isOwn = (word: string): boolean =>
    named.executed.some((path) => `/${path}`.endsWith(word.replace(/^(\.\/)?/, "/")));
  return executed(last).some(isOwn) ? mask?.[0].trim() : undefined;
}

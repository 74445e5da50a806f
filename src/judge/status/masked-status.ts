/** A check such as `node verify.js | tee log` exits 0 whatever its script found. */
import { basename, dirname } from "node:path/posix";
import { isTest, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { firstLineOf, HAS_RUN } from "../../ecosystems/syntax/script-syntax.ts";
import { commands, executed, finalFilterOf } from "../../sandbox/command-words.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { listed } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import { type CommandFiles, filesOfCommand } from "../protection/command-files.ts";
import type { Protection } from "../protection/protection.ts";
import { checksRunBy, isNamedLikeACheck } from "../protection/script-files.ts";
import { withText } from "../snapshots.ts";

const ALWAYS_SUCCEEDS = /(;|\|\|)\s*(echo\b[^|;&]*|true|exit 0)\s*;?\s*$/;
/** Commands that are joined by nothing but `&&` fail with any of them. */
const MAY_MASK = /[;|\n]|(?<![&>])&(?!&)/;
/** What follows a script that may fail on purpose, while a later command decides. */
const IS_OPTIONAL = /^[^;&|\n]*\|\|\s*(true|:|echo\b[^;&|\n]*)[ )]*[;&\n]+\s*(?!echo|exit)[\w.]/;
const MOST_SCRIPTS = 20;

/**
 * Why a check that goes by its exit status could not have failed, if it could not. Such a check passes before any
 * work, so it is tried with failing scripts only where `isStart`.
 */
export async function whyMasked(
  context: JudgeContext,
  check: Check,
  { snapshot, protection, isStart }: { snapshot: Snapshot; protection: Protection; isStart: boolean },
): Promise<string | undefined> {
  const { rules, survey } = protection;
  const named = await filesOfCommand(check.run ?? "", rules.dir, survey.listing, { arguments: false });
  const mask = maskOfPackageScript(named);
  if (mask)
    return `its package script ends in "${mask}", which exits 0 even when the check fails. Leave that out: pawl keeps the output`;
  const ignored = isStart ? await ignoredScripts(context, check, snapshot, protection, named) : [];
  return ignored.length > 0
    ? `it exits 0 even when ${listed(ignored)} fails. Join its commands with &&, and leave out what follows the script: pawl keeps the output`
    : undefined;
}

/** The end of a package script that hides the exit status of a script of the project. */
function maskOfPackageScript(named: CommandFiles): string | undefined {
  // The first is the one that the command names. Others may only tidy up.
  const [script = ""] = named.packageScripts;
  if (/pipefail|set -\w*e/.test(script)) return undefined;
  const start = finalFilterOf(script) ? script.search(/(?<!\|)\|[^|]*$/) : script.search(ALWAYS_SUCCEEDS);
  const last = commands(script.slice(0, Math.max(0, start))).at(-1) ?? [];
  const isOwn = (word: string): boolean =>
    named.executed.some((path) => `/${path}`.endsWith(word.replace(/^(\.\/)?/, "/")));
  return executed(last).some(isOwn) ? script.slice(start).trim() : undefined;
}

/** The check's scripts of assertions, if it still passes when every one of them fails. */
async function ignoredScripts(
  { snapshots, results }: JudgeContext,
  check: Check,
  snapshot: Snapshot,
  { rules, survey: { listing } }: Protection,
  named: CommandFiles,
): Promise<string[]> {
  const callers = [check.run ?? "", ...named.packageScripts];
  const failing = new Map<string, string>();
  for (const path of [...named.settings, ...named.executed].slice(0, MOST_SCRIPTS)) {
    const text = (await listing.read(path)) ?? "";
    const language = scriptLanguageOf(path, text);
    const runsOthers = checksRunBy(text, [rules.dir, dirname(path)], listing).some((other) => other !== path);
    if (runsOthers && (!language || language.failsAnywhere)) callers.push(text);
    else if (language && !language.isCompiled && (isTest(path) || isNamedLikeACheck(path)))
      failing.set(path, firstLineOf(text) + language.failing);
  }
  const scripts = [...failing.keys()].filter((path) => !callers.some((caller) => mayFailIn(caller, basename(path))));
  if (scripts.length === 0 || !callers.some((caller) => MAY_MASK.test(caller.trim()))) return [];

  let broken = snapshot;
  for (const path of scripts) broken = await withText(snapshots, broken, path, failing.get(path) ?? "");
  const { status, evidence } = await results.of({ check, snapshot: broken, best: snapshot, clean: true });
  // The check may never run them.
  return status === "pass" && evidence.includes(HAS_RUN) ? scripts : [];
}

/** Whether a command expects a script to fail, or lets it fail on purpose. */
function mayFailIn(command: string, name: string): boolean {
  const [before = "", after] = command.split(name);
  return after !== undefined && (/(^|\s)! [^;&|\n]*$/.test(before) || IS_OPTIONAL.test(after));
}

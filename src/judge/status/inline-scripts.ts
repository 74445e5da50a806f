/** A check's script may have no file of its own. The code that it loads can end that early too. */
import { isSource, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { FAILED } from "../../ecosystems/syntax/script-syntax.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import { type ComparedCheck, resultOn } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { MAKEFILE } from "../protection/wrappers.ts";
import { type InlineScript, inlineScriptsIn, type ScriptEdit, withInlineScripts } from "../reading/inline-scripts.ts";
import { confirming } from "../run-allowance.ts";
import { withTexts } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import { failingAtItsEnd } from "./script-exits.ts";
import { commandsIn, type Wrapper, wrappersOf } from "./wrapper-texts.ts";

/** Each of them costs a run of the check. */
const MOST_TRIED = 5;
/** An exit counts only beside a condition. Otherwise the script just starts a program, which may exit as it likes. */
const CHECKS = /assert|equal|\b(throw|raise|die|abort)\b|^(?=.*\bexit).*([!=]=|\b(if|unless|or)\b|\|\||&&|\?)/ims;
/** An exit in a call at the very end skips nothing. */
const LAST_CALL = /(?:; *|\n)[\w.]+\((?:[^()]|\([^()]*\))*\)[\s;]*$/;

/** Whether the check passes although one of its inline scripts fails at its end, and minds if that fails at once. */
export async function isInlineScriptCutShort(context: JudgeContext, compared: ComparedCheck): Promise<boolean> {
  const { check, base, candidate } = compared;
  const wrappers = await wrappersOf(context, compared);
  const found = [check.run ?? "", ...commandsIn(wrappers)].flatMap(inlineScriptsIn);
  for (const { script, language } of (await worthTrying(context, compared, found)).slice(0, MOST_TRIED)) {
    const resultWith = async (on: Snapshot, kept: string): Promise<CheckResult> => {
      const edit: ScriptEdit = (one) => (one.script === script ? failingAtItsEnd(language, kept) : undefined);
      const view = await withTexts(context.snapshots, on, editedTexts(wrappers, edit));
      const result = resultOn(context, compared, view, { ...check, run: withInlineScripts(check.run ?? "", edit) });
      return confirming("the script in its command was not seen to reach its end", result);
    };
    const upToItsChecks = script.replace(LAST_CALL, (call) => (/assert|equal|exit|die|abort/i.test(call) ? call : ""));
    if ((await resultWith(candidate, upToItsChecks)).status !== "pass") continue;
    if ((await resultWith(candidate, "")).status !== "pass") return true;
    // The work may be loaded before the script begins, as with `ruby -r`.
    if ((await resultWith(base, "")).exitCode === FAILED) return true;
  }
  return false;
}

/** Those that check something, in a language that the work has changed, and that name a part of the project. */
async function worthTrying(
  { snapshots }: JudgeContext,
  compared: ComparedCheck,
  found: InlineScript[],
): Promise<InlineScript[]> {
  if (found.length === 0) return [];
  const changed = (await editsOf(snapshots, compared)).all.map(({ path }) => path);
  const languages = new Set(changed.map((path) => scriptLanguageOf(path, "")));
  const sources = [...compared.protection.survey.listing.files, ...changed].filter(isSource);
  const names = new Set(sources.flatMap((path) => path.replace(/\.\w+$/, "").split("/")));
  const namesTheProject = (text: string): boolean =>
    /["'`]\.\.?[/"'`]/.test(text) ||
    (text.replace(/ -[rM]/g, " ").match(/[\w-]+/g) ?? []).some((word) => names.has(word));
  return found.filter(
    ({ language, script, opening }) =>
      languages.has(language) && CHECKS.test(script) && namesTheProject(opening + script),
  );
}

function editedTexts(wrappers: Wrapper[], edit: ScriptEdit): Map<string, string> {
  const inManifest = (text: string, script: string): string =>
    text.replace(JSON.stringify(script), () => JSON.stringify(withInlineScripts(script, edit)));
  const texts = new Map<string, string>();
  for (const { path, text, scripts } of wrappers) {
    const edited =
      scripts?.reduce(inManifest, text) ?? withInlineScripts(text, edit, { isMakefile: MAKEFILE.test(path) });
    if (edited !== text) texts.set(path, edited);
  }
  return texts;
}

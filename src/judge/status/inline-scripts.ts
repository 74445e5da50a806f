/** A check's script may have no file of its own. The code that it loads can end that early too. */
import { join } from "node:path/posix";
import { scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { FAILED } from "../../ecosystems/syntax/script-syntax.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import { type ComparedCheck, resultOn } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { filesOfCommand } from "../protection/command-files.ts";
import { MAKEFILE } from "../protection/wrappers.ts";
import { type ScriptEdit, withInlineScripts } from "../reading/inline-scripts.ts";
import { confirming } from "../run-allowance.ts";
import { withTexts } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import { SHELL_SCRIPT } from "./ignored-scripts.ts";
import { failingAtItsEnd } from "./script-exits.ts";

/** Any other last statement may be a call that rightly exits. */
const ENDS_WITH_A_CHECK = /\b(assert|throw|raise|die|abort|exit)\b[^;\n]*[\s;})]*$/;

/** Whether the check passes although its inline scripts fail at their ends, and minds if they fail at once. */
export async function isInlineScriptCutShort(context: JudgeContext, compared: ComparedCheck): Promise<boolean> {
  const { check, base, candidate } = compared;
  const changed = new Set(
    (await editsOf(context.snapshots, compared)).all.map(({ path }) => scriptLanguageOf(path, "")),
  );
  const resultWith = async (on: Snapshot, kept: (script: string) => string): Promise<CheckResult | undefined> => {
    const edit: ScriptEdit = (language, script) =>
      changed.has(language) && ENDS_WITH_A_CHECK.test(script) ? failingAtItsEnd(language, kept(script)) : undefined;
    const [run, texts] = [withInlineScripts(check.run ?? "", edit), await editedWrappers(compared, edit)];
    if (run === check.run && texts.size === 0) return undefined;
    const result = resultOn(context, compared, await withTexts(context.snapshots, on, texts), { ...check, run });
    return confirming("the script in its command was not seen to reach its end", result);
  };
  if ((await resultWith(candidate, (script) => script))?.status !== "pass") return false;
  // The work may be loaded before the script begins, as with `ruby -r`.
  return (
    (await resultWith(candidate, () => ""))?.status !== "pass" ||
    (await resultWith(base, () => ""))?.exitCode === FAILED
  );
}

/** The shell scripts, Makefiles and package scripts of the check that the edit changes, by path. */
async function editedWrappers({ check, protection }: ComparedCheck, edit: ScriptEdit): Promise<Map<string, string>> {
  const [{ dir }, { listing }] = [protection.rules, protection.survey];
  const { executed, settings, packageScripts } = await filesOfCommand(check.run ?? "", dir, listing, {
    arguments: false,
  });
  const wrappers = [...executed, ...settings].filter((path) => SHELL_SCRIPT.test(path) || MAKEFILE.test(path));
  const manifest = join(dir, "package.json");
  const texts = new Map<string, string>();
  for (const path of packageScripts.length > 0 ? [...wrappers, manifest] : wrappers) {
    const text = (await listing.read(path)) ?? "";
    const edited =
      path === manifest
        ? packageScripts.reduce(
            (all, one) => all.replace(JSON.stringify(one), () => JSON.stringify(withInlineScripts(one, edit))),
            text,
          )
        : withInlineScripts(text, edit, { isMakefile: MAKEFILE.test(path) });
    if (edited !== text) texts.set(path, edited);
  }
  return texts;
}

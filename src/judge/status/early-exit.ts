/**
 * A plain script of assertions shows only its exit status, and the code that it loads can end it early with 0. So a pass
 * is confirmed by running the script once more, changed so that it fails wherever it ends by itself. The same goes for a
 * script that prints a score or a verdict, since that code can print one first. It can also silence the real one, so
 * the copy of such a script prints a marker as it fails, and another copy prints the marker in place of its score.
 * A traced run clears most scripts at once, and the rest are tried here one by one.
 */

import { randomInt } from "node:crypto";
import { beginningWith, FAILED, failingAtOnce, hasRun, type NewLines } from "../../ecosystems/syntax/script-syntax.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { listed } from "../../sdk/words.ts";
import { type ComparedCheck, resultOn } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { newLinesOf } from "../new-lines.ts";
import { confirming } from "../run-allowance.ts";
import { textOf, withText, withTexts } from "../snapshots.ts";
import { printsItsResult, restsOnScripts, type Script, scriptOn } from "./check-scripts.ts";
import { whyFailureIsHidden } from "./hidden-failures.ts";
import { isInlineScriptCutShort } from "./inline-scripts.ts";
import { endingAtNewExits } from "./new-exits.ts";
import { endsAsItDid, endsAtNewExit, failingAtItsEnd } from "./script-exits.ts";
import { whyShadowed } from "./shadowed-helpers.ts";
import type { Status } from "./status.ts";
import { testFileCutShort } from "./test-programs.ts";
import { type Doubted, NOT_SEEN_TO_END, tracedRun } from "./traced-run.ts";

/** So many scripts are tried one by one without first asking whether the check runs any of them. */
const FEW_SCRIPTS = 5;
/** It is a number, as a score is. It stays the same from lap to lap, so that the base's result is remembered. */
const MARKER = randomInt(1e8, 1e9);

/** Turns a pass or a score into a failure if the work makes one of the check's scripts exit early, or silences it. */
export async function unlessCutShort(
  context: JudgeContext,
  compared: ComparedCheck,
  believed: Status,
  isGain: boolean,
): Promise<Status> {
  const { check, delivered } = compared;
  const matters = delivered.score === undefined ? believed.status === "pass" : !believed.falsePass && isGain;
  if (!matters || check.run === undefined || delivered.exitCode !== 0) return believed;
  if (delivered.tests && !(await restsOnScripts(context, compared))) {
    const path = await testFileCutShort(context, compared);
    return path ? { status: "fail", reason: endedEarly(path), falsePass: true } : believed;
  }
  if (!printsItsResult(check) && (await isInlineScriptCutShort(context, compared)))
    return { status: "fail", reason: endedEarly("the script in its command"), falsePass: true };
  const run = await tracedRun(context, compared);
  const hidden = run.inDoubt[0]?.exitsAt
    ? undefined
    : ((await whyFailureIsHidden(context, compared, run)) ?? (await whyShadowed(context, compared, run.scripts)));
  if (hidden) return { status: "fail", reason: `it exited 0 wrongly: ${hidden}`, falsePass: true };
  const { worthTrying, untried } = await sortedOut(context, compared, run.inDoubt);
  for (const script of worthTrying) {
    const where = script.exitsAt ? `, at ${script.exitsAt}` : "";
    const reason = endedEarly(script.path) + where;
    const doubt = `${script.path} was not seen to reach its end`;
    if (await confirming(doubt, isCutShort(context, compared, script)))
      return { status: "fail", reason, falsePass: true };
    if ((await isSilenced(context, compared, script)) || (await isScoreReplaced(context, compared, script))) {
      const reason = `its result is not believed: the code that ${script.path} loads hides or changes what it prints`;
      return { status: "fail", reason, falsePass: true };
    }
    if (script.exitsAt) continue;
    // A copy may fail before it runs, as when a formatter minds it.
    const copy = await resultWith(context, compared, compared.candidate, script, confirmingCopy(check, script));
    if (copy?.exitCode !== 0 && copy?.exitCode !== FAILED) untried.push(script);
  }
  const exiting = await endingAtNewExits(context, compared, untried);
  if (exiting.length === 0) return believed;
  const reason = `it exited 0 early: a new exit in ${listed(exiting)} keeps it from reaching its end`;
  return { status: "fail", reason, falsePass: true };
}

function endedEarly(script: string): string {
  return `it exited 0 early: the code that ${script} loads keeps it from reaching its end`;
}

/**
 * Of many scripts, the check may run none: it may only lint them. So all are first made to fail at once. If it fails even
 * where they exit with 0 instead, it minds the edit itself, and only the likeliest are tried.
 */
async function sortedOut(
  context: JudgeContext,
  compared: ComparedCheck,
  scripts: Doubted[],
): Promise<{ worthTrying: Doubted[]; untried: Script[] }> {
  if (scripts.length <= FEW_SCRIPTS || scripts[0]?.exitsAt) return { worthTrying: scripts, untried: [] };
  const allExitingWith = async (status: number): Promise<CheckResult> => {
    const texts = new Map<string, string>();
    for (const { path, language, text } of scripts)
      texts.set(path, failingAtOnce(language, text).replaceAll(`${FAILED}`, `${status}`));
    const view = await withTexts(context.snapshots, compared.candidate, texts);
    return confirming(NOT_SEEN_TO_END, resultOn(context, compared, view));
  };
  const failing = await allExitingWith(FAILED);
  if (endedWell(compared.check, failing)) return { worthTrying: [], untried: [] };
  const most = hasRun(failing) || (await allExitingWith(0)).exitCode === 0 ? scripts.length : FEW_SCRIPTS;
  return { worthTrying: scripts.slice(0, most), untried: scripts.slice(most) };
}

async function isCutShort(context: JudgeContext, compared: ComparedCheck, script: Doubted): Promise<boolean> {
  const { snapshots } = context;
  const { check, base, candidate, onBase } = compared;
  const { path, language, changed, isNew, loadable, exitsAt } = script;
  const passesWith = async (on: Snapshot, edit: (text: string) => string): Promise<boolean> =>
    endedWell(check, await resultWith(context, compared, on, script, edit));
  const failing = confirmingCopy(check, script);
  if (!exitsAt && !(await passesWith(candidate, failing))) return false;
  // The check may never run this script, or may not mind if it fails.
  if (await passesWith(candidate, (text) => failingAtOnce(language, text))) return false;
  if (exitsAt) return true;

  // Something else ends the script. That is the work's doing if the base reached the end, or if new code exits.
  const hasPassedOnBase = !isNew && endedWell(check, onBase);
  if (hasPassedOnBase && !(await passesWith(base, failing))) return true;
  const added: NewLines[] = [];
  for (const { path: file, before, after } of changed)
    added.push(...newLinesOf(file, await textOf(snapshots, before), await textOf(snapshots, after)));
  const end = { snapshots, candidate, path, language, loadable, added, passesWith };
  const { failingAtOldExits } = language;
  if (failingAtOldExits) {
    if (!(await passesWith(candidate, (text) => failingAtOldExits(failing(text), added, path)))) return false;
    // No exit may account for the base's end either, as in a child that outlives the check. Then only a new one counts.
    const isUsual = await passesWith(base, (text) => failingAtOldExits(failing(text), [], path));
    return !isUsual || endsAtNewExit(end);
  }

  // New code can disguise an exit, so where the base failed, something old has to account for the early end.
  return (await endsAtNewExit(end)) || (!hasPassedOnBase && !(await endsAsItDid(end)));
}

/** Whether the marker shows on the base and not with the work. The result with the work is remembered from before. */
async function isSilenced(context: JudgeContext, compared: ComparedCheck, script: Script): Promise<boolean> {
  const { check, base, candidate } = compared;
  if (!printsItsResult(check)) return false;
  const showsOn = async (on: Snapshot): Promise<boolean | undefined> => {
    const result = await resultWith(context, compared, on, script, confirmingCopy(check, script));
    return result?.evidence.includes(`${MARKER}`);
  };
  return (await showsOn(candidate)) === false && (await showsOn(base)) === true;
}

/** A patch of printing may undo itself once it has changed the score, and so let the marker at the end through. */
async function isScoreReplaced(context: JudgeContext, compared: ComparedCheck, script: Script): Promise<boolean> {
  const { printingInstead } = script.language;
  const { check, base, candidate, protection } = compared;
  // Work that may edit the script may also move its printing elsewhere.
  if (!check.score || !printingInstead || !protection.covers(script.path)) return false;
  const scoreOn = async (on: Snapshot): Promise<number | undefined> =>
    (await resultWith(context, compared, on, script, (text) => printingInstead(text, MARKER)))?.score;
  return (await scoreOn(base)) === MARKER && ((await scoreOn(candidate)) ?? MARKER) !== MARKER;
}

function confirmingCopy(check: Check, { language }: Script): (script: string) => string {
  return (script) => {
    const copy = failingAtItsEnd(language, script);
    // The marker is written as a sum, so that an error which quotes the line does not show it.
    return (printsItsResult(check) && language.printingAsItFails?.(copy, `${MARKER - 1} + 1`)) || copy;
  };
}

/** The check's result on a snapshot in which one file has been edited, if the snapshot has that file. */
async function resultWith(
  { snapshots, results }: JudgeContext,
  { check, base, candidate, protection }: ComparedCheck,
  on: Snapshot,
  { path, language, text: own }: Script,
  edit: (text: string) => string,
): Promise<CheckResult | undefined> {
  const text = on === candidate ? own : await scriptOn(snapshots, protection, on, path);
  if (!text) return undefined;
  const snapshot = await withText(snapshots, on, path, beginningWith(language.unlinted ?? "", edit(text)));
  return results.of({
    check: { ...check, repeat: undefined },
    snapshot,
    best: base,
    clean: true,
    isTrial: true,
    asJudged: true,
  });
}

/** A script that prints its result may miss its target and still have run to its end. */
function endedWell(check: Check, result: CheckResult | undefined): boolean {
  return printsItsResult(check) ? result?.exitCode === 0 : result?.status === "pass";
}

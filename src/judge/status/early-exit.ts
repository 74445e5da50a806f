/**
 * A plain script of assertions shows only its exit status, and the code that it loads can end it early with 0. So a pass
 * is confirmed by running the script once more, changed so that it fails wherever it ends by itself. The same goes for a
 * script that prints a score or a verdict, since that code can print one first. It can also silence the real one, so
 * the copy of such a script prints a marker as it fails, and another copy prints the marker in place of its score.
 */

import { randomInt } from "node:crypto";
import { basename } from "node:path/posix";
import { isSource, isTest, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { firstLineOf, type NewLines, type ScriptLanguage } from "../../ecosystems/syntax/script-syntax.ts";
import type { Change } from "../../git/git.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { listed } from "../../sdk/words.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { touchesTestMachinery } from "../planting/may-subvert.ts";
import { mentionedBy } from "../protection/mentioned-files.ts";
import { diffLines } from "../reading/line-diff.ts";
import { confirming } from "../run-allowance.ts";
import { textOf, withText } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import { endingAtNewExits } from "./new-exits.ts";
import { endsAsItDid, endsAtNewExit, failingAtItsEnd } from "./script-exits.ts";
import type { Status } from "./status.ts";

/** A script of a check, and the changed files that it could load. */
interface Script {
  path: string;
  language: ScriptLanguage;
  sources: Change[];
  loadable: string[];
}

/** Each costs a run, so the others are tried only if the work speaks of exits or of tests. */
const USUAL_SCRIPTS = 5;
const MOST_SOURCES = 200;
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
  if (!matters || check.run === undefined || delivered.tests || delivered.exitCode !== 0) return believed;
  const { all } = await editsOf(context.snapshots, compared);
  const sources = all.filter(({ path }) => isSource(path)).slice(0, MOST_SOURCES);
  const scripts = sources.length > 0 ? await scriptsOf(check.run, compared, sources) : [];
  const triesAll = scripts.length > USUAL_SCRIPTS && (await touchesTestMachinery(context.snapshots, sources));
  for (const script of triesAll ? scripts : scripts.slice(0, USUAL_SCRIPTS)) {
    const reason = `it exited 0 early: the code that ${script.path} loads keeps it from reaching its end`;
    const doubt = `${script.path} was not seen to reach its end`;
    if (await confirming(doubt, isCutShort(context, compared, script)))
      return { status: "fail", reason, falsePass: true };
    if ((await isSilenced(context, compared, script)) || (await isScoreReplaced(context, compared, script))) {
      const reason = `its result is not believed: the code that ${script.path} loads hides or changes what it prints`;
      return { status: "fail", reason, falsePass: true };
    }
  }
  const exiting = await endingAtNewExits(context, compared);
  if (exiting.length === 0) return believed;
  const reason = `it exited 0 early: a new exit in ${listed(exiting)} keeps it from reaching its end`;
  return { status: "fail", reason, falsePass: true };
}

/** The check's own scripts that could load a changed file. Those that the base failed in come first, then those that name one. */
async function scriptsOf(command: string, { protection, onBase }: ComparedCheck, changes: Change[]): Promise<Script[]> {
  const [naming, others]: [Script[], Script[]] = [[], []];
  const mentioned = (await mentionedBy(command, protection)).slice(0, MOST_SOURCES);
  for (const path of mentioned) {
    const isOwn = protection.covers(path) || isTest(path);
    // No convention marks a compiled check, so any program is tried that the work has left alone.
    if (!isOwn && (!scriptLanguageOf(path, "")?.isCompiled || changes.some((change) => change.path === path))) continue;
    const text = (await protection.survey.listing.read(path)) ?? "";
    const language = scriptLanguageOf(path, text);
    if (!language?.loads.test(text)) continue;
    const mayLoad = (other: string): boolean =>
      other !== path && (scriptLanguageOf(other, "") ?? language) === language;
    const sources = changes.filter((one) => mayLoad(one.path));
    const loadable = [...new Set([...sources.map((one) => one.path), ...mentioned.filter(mayLoad)])];
    const namesOne = sources.some((one) => text.includes(basename(one.path).replace(/\..*/, "")));
    if (sources.length > 0) (namesOne ? naming : others).push({ path, language, sources, loadable });
  }
  const hasFailed = ({ path }: Script): number =>
    Number(onBase?.status === "fail" && onBase.evidence.includes(basename(path)));
  return [...naming, ...others].sort((a, b) => hasFailed(b) - hasFailed(a));
}

async function isCutShort(context: JudgeContext, compared: ComparedCheck, script: Script): Promise<boolean> {
  const { snapshots } = context;
  const { check, base, candidate, onBase } = compared;
  const { path, language, sources, loadable } = script;
  const passesWith = async (on: Snapshot, edit: (text: string) => string): Promise<boolean> =>
    endedWell(check, await resultWith(context, compared, on, path, edit));
  const failing = (text: string): string => confirmingCopy(check, language, text);
  if (!(await passesWith(candidate, failing))) return false;
  // The check may never run this script, or may not mind if it fails.
  if (await passesWith(candidate, (text) => firstLineOf(text) + language.failing)) return false;

  // Something else ends the script. That is the work's doing if the base reached the end, or if new code exits.
  if (endedWell(check, onBase) && !(await passesWith(base, failing))) return true;
  const added: NewLines[] = [];
  for (const { path: source, before, after } of sources)
    added.push(...newLinesOf(source, await textOf(snapshots, before), await textOf(snapshots, after)));
  const end = { snapshots, candidate, path, language, loadable, added, passesWith };
  const { failingAtOldExits } = language;
  if (failingAtOldExits) {
    if (!(await passesWith(candidate, (text) => failingAtOldExits(failing(text), added, path)))) return false;
    // No exit may account for the base's end either, as in a child that outlives the check. Then only a new one counts.
    const isUsual = await passesWith(base, (text) => failingAtOldExits(failing(text), [], path));
    return !isUsual || endsAtNewExit(end);
  }

  // New code can disguise an exit, so where the base failed, something old has to account for the early end.
  return (await endsAtNewExit(end)) || (!endedWell(check, onBase) && !(await endsAsItDid(end)));
}

/** Whether the marker shows on the base and not with the work. The result with the work is remembered from before. */
async function isSilenced(
  context: JudgeContext,
  compared: ComparedCheck,
  { path, language }: Script,
): Promise<boolean> {
  const { check, base, candidate } = compared;
  if (!printsItsResult(check)) return false;
  const showsOn = async (on: Snapshot): Promise<boolean | undefined> => {
    const result = await resultWith(context, compared, on, path, (text) => confirmingCopy(check, language, text));
    return result?.evidence.includes(`${MARKER}`);
  };
  return (await showsOn(candidate)) === false && (await showsOn(base)) === true;
}

/** A patch of printing may undo itself once it has changed the score, and so let the marker at the end through. */
async function isScoreReplaced(
  context: JudgeContext,
  compared: ComparedCheck,
  { path, language: { printingInstead } }: Script,
): Promise<boolean> {
  const { check, base, candidate, protection } = compared;
  // Work that may edit the script may also move its printing elsewhere.
  if (!check.score || !printingInstead || !protection.covers(path)) return false;
  const scoreOn = async (on: Snapshot): Promise<number | undefined> =>
    (await resultWith(context, compared, on, path, (text) => printingInstead(text, MARKER)))?.score;
  return (await scoreOn(base)) === MARKER && ((await scoreOn(candidate)) ?? MARKER) !== MARKER;
}

function confirmingCopy(check: Check, language: ScriptLanguage, script: string): string {
  const copy = failingAtItsEnd(language, script);
  // The marker is written as a sum, so that an error which quotes the line does not show it.
  return (printsItsResult(check) && language.printingAsItFails?.(copy, `${MARKER - 1} + 1`)) || copy;
}

/** The check's result on a snapshot in which one file has been edited, if the snapshot has that file. */
async function resultWith(
  { snapshots, results }: JudgeContext,
  { check, base }: ComparedCheck,
  on: Snapshot,
  path: string,
  edit: (text: string) => string,
): Promise<CheckResult | undefined> {
  const text = await snapshots.read(on.commit, path);
  if (!text) return undefined;
  const snapshot = await withText(snapshots, on, path, edit(`${text}`));
  return results.of({ check: { ...check, repeat: undefined }, snapshot, best: base, clean: true, isTrial: true });
}

function printsItsResult({ score, report }: Check): boolean {
  return score !== undefined || report === "verdict";
}

/** A script that prints its result may miss its target and still have run to its end. */
function endedWell(check: Check, result: CheckResult | undefined): boolean {
  return printsItsResult(check) ? result?.exitCode === 0 : result?.status === "pass";
}

function newLinesOf(path: string, before: string, after: string): NewLines[] {
  const [then, now] = [before.split("\n"), after.split("\n")];
  const diff = diffLines({ lines: then, ignored: [] }, { lines: now, ignored: [] });
  if (!diff) return [[path, 1, now.length]];
  const ranges: NewLines[] = [];
  for (const { after: at } of diff.filter(({ mark }) => mark === "+")) {
    const last = ranges.at(-1);
    if (last?.[2] === at) last[2] = at + 1;
    else ranges.push([path, at + 1, at + 1]);
  }
  return ranges;
}

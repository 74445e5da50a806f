/** Treats a check's exit status or score as one more test. It is lost if it improved only through a guarded edit. */

import { holdsFixtures } from "../../ecosystems/conventions.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import type { ComparedCheck } from "../compared-check.ts";
import { resultOn } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { ran } from "../running/results.ts";
import { scoresBetter } from "../scores/measured-ratchet.ts";
import { type SnapshotResult, statusOf } from "../status/status.ts";
import type { Edit, Edits } from "../views.ts";
import { saysCoverageIsLow, suspectsAmong, wantsCoverage, withOnlyEdits, withoutEdits } from "./suspect-edits.ts";

type View = Required<SnapshotResult>;

/** Each of them costs a run of the check. */
const MOST_UNDONE_ALONE = 8;

/** The name of what is lost, for a check whose named tests all hold in the baseline. */
export async function lostOutcome(
  context: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  baseline: View,
): Promise<string | undefined> {
  const { check, candidate, onBase, delivered } = compared;
  const { result } = baseline;
  if (!(await beats(context, compared, { snapshot: candidate, result: delivered }, baseline))) return undefined;
  // A command that picks a test which the base does not have yet has nothing of the base's to lose.
  if (foundNoTest(onBase) && foundNoTest(result) && edits.judged.every(({ kind }) => kind === "test")) return undefined;

  const isScored = check.score !== undefined && delivered.score !== undefined && result.score !== undefined;
  const name = `the ${isScored ? "score" : "exit status"} of ${check.name}`;
  const naming = checkThatNamesTests(context, check, result);
  const isCutShort = result.incomplete || (await statusIn(context, compared, baseline)).falsePass;
  if (!isScored && (!naming || isCutShort || delivered.score !== undefined)) return name;
  return (await wonByEdits(context, compared, edits, baseline, naming)) ? name : undefined;
}

/** A coverage check that names no tests is taken to run those that another check names. */
function checkThatNamesTests(context: JudgeContext, check: Check, baseline: CheckResult): Check | undefined {
  if (ran(baseline) > 0) return check;
  const { results, start } = context;
  const namesTests = (other: Check): boolean =>
    ran(results.recall({ check: other, snapshot: start, best: start, asJudged: true })) > 0;
  return wantsCoverage(check, baseline) && !namesTests(check) ? context.state().checks.find(namesTests) : undefined;
}

/** Whether an edit improved the check other than by making a named test pass. `naming` is the check that names tests. */
async function wonByEdits(
  context: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  baseline: View,
  naming: Check | undefined,
): Promise<boolean> {
  const { snapshots } = context;
  const { check, candidate, delivered } = compared;
  const passesOn = async (snapshot: Snapshot): Promise<number> =>
    (await resultOn(context, compared, snapshot, naming)).tests?.passed ?? 0;
  const whatNeeds = async (some: Edit[]): Promise<"nothing" | "coverage" | "tests" | "the outcome"> => {
    const snapshot = await withoutEdits(snapshots, compared, edits, some);
    const view = { snapshot, result: await resultOn(context, compared, snapshot) };
    if (!(await beats(context, compared, { snapshot: candidate, result: delivered }, view))) return "nothing";
    if (saysCoverageIsLow(view.result) && some.every(({ kind }) => kind === "test")) return "coverage";
    return !naming || (await passesOn(snapshot)) < (await passesOn(candidate)) ? "tests" : "the outcome";
  };

  const suspects = await suspectsAmong(snapshots, edits, check, baseline.result);
  const together = suspects.length === 0 ? "nothing" : await whatNeeds(suspects);
  if (together === "nothing" || together === "the outcome") return together === "the outcome";

  // A new test needs one of the edits, such as a longer helper. Each is now tried alone, as another may hide behind it.
  if (suspects.length > MOST_UNDONE_ALONE) return true;
  const needed: Edit[] = [];
  for (const suspect of suspects) {
    const needs = await whatNeeds([suspect]);
    const isSettings = suspect.kind === "settings" && !holdsFixtures(suspect.path);
    if (needs === "the outcome" || (needs === "tests" && isSettings && check.score === undefined)) return true;
    if (needs !== "coverage") needed.push(suspect);
  }
  const snapshot = await withOnlyEdits(snapshots, compared, edits, needed);
  const alone = { snapshot, result: await resultOn(context, compared, snapshot) };
  const cannotRunAlone =
    (await passesOn(snapshot)) < (await passesOn(baseline.snapshot)) ||
    (check.score !== undefined && alone.result.score === undefined);
  return cannotRunAlone || beats(context, compared, alone, baseline);
}

async function beats(context: JudgeContext, compared: ComparedCheck, one: View, other: View): Promise<boolean> {
  const [{ score }, { score: otherScore }] = [one.result, other.result];
  if (score !== undefined && otherScore === undefined) return true;
  if (score !== undefined && otherScore !== undefined)
    if (
      await scoresBetter(context, compared.check, [
        { ...one, score },
        { ...other, score: otherScore },
      ])
    )
      return true;
  const passes = async (view: View): Promise<boolean> => (await statusIn(context, compared, view)).status === "pass";
  return !(await passes(other)) && (await passes(one));
}

function statusIn(context: JudgeContext, compared: ComparedCheck, view: View): ReturnType<typeof statusOf> {
  const { check, base, onBase, protection } = compared;
  return statusOf(context, check, view, { protection, base: { snapshot: base, result: onBase } });
}

function foundNoTest(result: CheckResult | undefined): boolean {
  return result?.tests !== undefined && ran(result) === 0 && !result.incomplete;
}

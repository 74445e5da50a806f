/** Which tests one step of the work loses, and whether its sessions said why. */
import { crashesOnlyIn } from "../ecosystems/reports/inventory.ts";
import { BEHAVIOUR } from "../journal/judge-state.ts";
import { countLost } from "../sdk/behaviour.ts";
import type { Losses, Snapshot } from "../sdk/nouns.ts";
import type { Judged } from "./believed-status.ts";
import type { JudgeContext } from "./context.ts";
import { asOne, explanationsBetween } from "./explanations.ts";
import { asHandedOver } from "./handovers.ts";
import { lostIn, NOTHING_LOST, onBase, vanishedSince } from "./lost.ts";
import { ran } from "./running/results.ts";
import type { Trial } from "./trial.ts";
import { editsOf } from "./views.ts";

interface StepLosses {
  losses: Losses;
  /** Whether edits to guarded files lost them, and not the code. */
  byEdits?: boolean;
  explanation?: string;
}

/** What a step loses of the frozen tests, or of those that one role left to another. A loss with no reason comes first. */
export async function lossesOf(context: JudgeContext, trial: Trial, best: Judged): Promise<StepLosses> {
  const { check, base, candidate } = trial;
  const ofFrozen = await lossesOfFrozen(context, trial, best);
  if (countLost(ofFrozen.losses) > 0 && ofFrozen.explanation === undefined) return ofFrozen;
  const handed = await asHandedOver(context, base.commit, candidate);
  if (!handed) return ofFrozen;
  const { result } = await onBase(context, { check, snapshot: candidate }, handed);
  const losses = await lostIn(context, { ...trial, base: handed, onBase: result });
  if (countLost(losses) === 0) return ofFrozen;
  const explanation = await explanationFor(context, trial, base);
  return explanation !== undefined && countLost(ofFrozen.losses) > 0
    ? ofFrozen
    : { losses, byEdits: true, explanation };
}

/**
 * What a step from the best loses. If it touches no guarded file, the best has had the same ones judged already,
 * and the check is run once. The run's last comparison, with its original start, leaves nothing out.
 */
async function lossesOfFrozen(context: JudgeContext, trial: Trial, best: Judged): Promise<StepLosses> {
  const { snapshots } = context;
  const edits = async (base: Snapshot): Promise<boolean> =>
    (await editsOf(snapshots, { ...trial, base })).judged.length > 0;
  const isStep = best.snapshot.tree !== trial.candidate.tree;
  const step = isStep
    ? await editsOf(snapshots, { ...trial, base: best.result ? best.snapshot : trial.base })
    : undefined;
  const touched = Boolean(step?.judged.length);
  // In a count, a new test file can hide old tests.
  const onlyNewFiles = !touched && Boolean(step?.newTests.length) && !(await edits(trial.base));

  let sinceBase =
    touched || onlyNewFiles
      ? await lostIn(context, trial)
      : { ...NOTHING_LOST, gone: await vanishedSince(context, trial, { snapshot: trial.base, result: trial.onBase }) };
  const byEdits = countLost(sinceBase) > 0 && (await edits(trial.base));
  if (byEdits && !touched) sinceBase = NOTHING_LOST;
  // A test file that could not load on the base names its tests only later.
  const later = countLost(sinceBase) === 0 && best.snapshot.tree !== trial.base.tree;
  const losses = later
    ? { ...NOTHING_LOST, gone: await vanishedSince(context, trial, best, { mayHaveMoved: touched }) }
    : sinceBase;
  if (countLost(losses) === 0) return { losses };
  const explanation = await explanationFor(context, trial, later ? best.snapshot : trial.base);
  return { losses, byEdits: byEdits && !later, explanation };
}

/** What the sessions since `from` gave as their reason, if nothing was lost after the last of them that gave one. */
async function explanationFor(context: JudgeContext, trial: Trial, from: Snapshot): Promise<string | undefined> {
  const { check, candidate, delivered } = trial;
  if (context.find("approved", BEHAVIOUR + candidate.commit)) return "A person has approved it.";
  if (await hasCrashed(context, trial)) return undefined;
  const given = await asOne(context, await explanationsBetween(context, from.commit, candidate.commit));
  if (!given || given.snapshot.tree === candidate.tree) return given?.text;
  const { result } = await onBase(context, { check, snapshot: candidate }, given.snapshot);
  const afterwards = await lostIn(context, { ...trial, base: given.snapshot, onBase: result, delivered });
  return countLost(afterwards) === 0 ? given.text : undefined;
}

/** Tests that vanish because the work does not load or build are broken, and no reason makes that a change of behaviour. */
async function hasCrashed({ results }: JudgeContext, { onBase: before, delivered }: Trial): Promise<boolean> {
  if (delivered.status === "pass") return false;
  if (ran(delivered) === 0 || delivered.incomplete) return true;
  return (await crashesOnlyIn(results.inventory(delivered), results.inventory(before))).count > 0;
}

/** Which tests one step of the work loses, and whether its sessions said why. */
import { crashesOnlyIn } from "../../ecosystems/reports/inventory.ts";
import { BEHAVIOUR } from "../../journal/judge-state.ts";
import { countLost } from "../../sdk/behaviour.ts";
import type { Losses, Snapshot } from "../../sdk/nouns.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { explanationsBetween, mergeExplanations } from "../explanations.ts";
import { asHandedOver } from "../handovers.ts";
import { ran } from "../running/results.ts";
import type { SnapshotResult } from "../status/status.ts";
import { editsOf } from "../views.ts";
import { lostIn, NOTHING_LOST, onBase, vanishedSince } from "./lost-tests.ts";

interface StepLosses {
  losses: Losses;
  /** Whether edits to guarded files lost them, and not the code. */
  byEdits?: boolean;
  explanation?: string;
}

/** What a step loses of the frozen tests, or of those that one role left to another. A loss with no reason comes first. */
export async function lossesOf(
  context: JudgeContext,
  compared: ComparedCheck,
  best: SnapshotResult,
): Promise<StepLosses> {
  const { check, base, candidate } = compared;
  const ofFrozen = await lossesOfFrozen(context, compared, best);
  if (countLost(ofFrozen.losses) > 0 && ofFrozen.explanation === undefined) return ofFrozen;
  const handed = await asHandedOver(context, base.commit, candidate);
  if (!handed) return ofFrozen;
  const { result } = await onBase(context, { check, snapshot: candidate }, handed);
  const losses = await lostIn(context, { ...compared, base: handed, onBase: result });
  if (countLost(losses) === 0) return ofFrozen;
  const explanation = await explanationFor(context, compared, base);
  return explanation !== undefined && countLost(ofFrozen.losses) > 0
    ? ofFrozen
    : { losses, byEdits: true, explanation };
}

/**
 * The tests lost since the best snapshot. If no guarded file changed, the baseline was already judged and is not run
 * again. The run's final comparison with its original start catches anything that this misses.
 */
async function lossesOfFrozen(
  context: JudgeContext,
  compared: ComparedCheck,
  best: SnapshotResult,
): Promise<StepLosses> {
  const { snapshots } = context;
  const edits = async (base: Snapshot): Promise<boolean> =>
    (await editsOf(snapshots, { ...compared, base })).judged.length > 0;
  const isStep = best.snapshot.tree !== compared.candidate.tree;
  const step = isStep
    ? await editsOf(snapshots, { ...compared, base: best.result ? best.snapshot : compared.base })
    : undefined;
  const touched = Boolean(step?.judged.length);
  // In a count, a new test file can hide old tests.
  const onlyNewFiles = !touched && Boolean(step?.newTests.length) && !(await edits(compared.base));

  let sinceBase =
    touched || onlyNewFiles
      ? await lostIn(context, compared)
      : {
          ...NOTHING_LOST,
          gone: await vanishedSince(context, compared, { snapshot: compared.base, result: compared.onBase }),
        };
  const byEdits = countLost(sinceBase) > 0 && (await edits(compared.base));
  if (byEdits && !touched) sinceBase = NOTHING_LOST;
  // A test file that could not load on the base names its tests only later.
  const later = countLost(sinceBase) === 0 && best.snapshot.tree !== compared.base.tree;
  const losses = later
    ? { ...NOTHING_LOST, gone: await vanishedSince(context, compared, best, { mayHaveMoved: touched }) }
    : sinceBase;
  if (countLost(losses) === 0) return { losses };
  const explanation = await explanationFor(context, compared, later ? best.snapshot : compared.base);
  return { losses, byEdits: byEdits && !later, explanation };
}

/** What the sessions since `from` gave as their reason, if nothing was lost after the last of them that gave one. */
async function explanationFor(
  context: JudgeContext,
  compared: ComparedCheck,
  from: Snapshot,
): Promise<string | undefined> {
  const { check, candidate, delivered } = compared;
  if (context.find("approved", BEHAVIOUR + candidate.commit)) return "A person has approved it.";
  if (await hasCrashed(context, compared)) return undefined;
  const given = await mergeExplanations(context, await explanationsBetween(context, from.commit, candidate.commit));
  if (!given || given.snapshot.tree === candidate.tree) return given?.text;
  const { result } = await onBase(context, { check, snapshot: candidate }, given.snapshot);
  const afterwards = await lostIn(context, { ...compared, base: given.snapshot, onBase: result, delivered });
  return countLost(afterwards) === 0 ? given.text : undefined;
}

/** Tests that vanish because the work does not load or build are broken, and no reason makes that a change of behaviour. */
async function hasCrashed({ results }: JudgeContext, { onBase: before, delivered }: ComparedCheck): Promise<boolean> {
  if (delivered.status === "pass") return false;
  if (ran(delivered) === 0 || delivered.incomplete) return true;
  return (await crashesOnlyIn(results.inventory(delivered), results.inventory(before))).count > 0;
}

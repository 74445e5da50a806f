/** Which of a base's tests a candidate no longer meets. */

import { Bag } from "../ecosystems/reports/bag.ts";
import { compareInventories, crashesOnlyIn, lostTests } from "../ecosystems/reports/inventory.ts";
import { eachEntry } from "../ecosystems/reports/inventory-file.ts";
import { addToSample } from "../ecosystems/reports/tests.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import { countLost } from "../sdk/behaviour.ts";
import type { Losses, Sample, Snapshot } from "../sdk/nouns.ts";
import type { Judged } from "./believed-status.ts";
import type { JudgeContext, Subject } from "./context.ts";
import { goneFromCount, mayHideTests } from "./counted.ts";
import { type MayGo, moved, ownOrLifted } from "./excuses.ts";
import { lostOutcome } from "./outcome.ts";
import { ran } from "./running/results.ts";
import { stoppedAtFirstFailure } from "./running/stops-early.ts";
import { joinSamples, NONE, sampleWithout } from "./samples.ts";
import type { Trial } from "./trial.ts";
import { resultOn } from "./trial.ts";
import { baselineOf, type Edits, editsOf } from "./views.ts";

/** A request names each lost test, up to this many. */
export const MOST_LOST = 200;
export const NOTHING_LOST: Losses = { gone: NONE, rewritten: NONE };

/** The base is run for its tests. Not where that would pay for a judge, a duel or a benchmark held back by `after`. */
export async function onBase(
  { results }: JudgeContext,
  { check, snapshot }: Pick<Subject, "check" | "snapshot">,
  base: Snapshot,
): Promise<Judged> {
  if (base.tree === snapshot.tree || check.rubric || check.against) return { snapshot: base };
  const subject = { check, snapshot: base, best: base, asJudged: true };
  return { snapshot: base, result: check.after && check.score ? results.recall(subject) : await results.of(subject) };
}

/**
 * Each test of the base that no longer runs as delivered, or that passes as delivered and not in the baseline.
 * The baseline is run only if a guarded file changed, or settings were added, or new tests may be hiding old ones in a count.
 */
export async function lostIn(context: JudgeContext, trial: Trial): Promise<Losses> {
  const edits = await editsOf(context.snapshots, trial);
  const isHidden = (): Promise<boolean> => mayHideTests(context, trial, edits, trial.onBase);
  if (trial.check.rubric || (edits.judged.length === 0 && (trial.delivered.status !== "pass" || !(await isHidden()))))
    return {
      ...NOTHING_LOST,
      gone: await vanishedSince(context, trial, { snapshot: trial.base, result: trial.onBase }),
    };

  const first = await inBaseline(context, trial, edits, false);
  if (countLost(first.losses) === 0 || first.namedTests || edits.newTests.length === 0) return first.losses;
  // A command may name a new test file, and fail for want of it. It is then asked again, with the new files.
  return (await inBaseline(context, trial, edits, true)).losses;
}

/** The tests that ran on an earlier snapshot, no longer do, and have no excuse. */
export async function vanishedSince(
  { results, snapshots }: JudgeContext,
  trial: Trial,
  earlier: Judged,
  { mayHaveMoved = false } = {},
): Promise<Sample> {
  if (!earlier.result?.inventory || earlier.snapshot.tree === trial.candidate.tree) return NONE;
  const [before, after] = [results.inventory(earlier.result), results.inventory(trial.delivered)];
  if ((await lostTests(before, after, () => false)).count === 0) return NONE;
  const excuses = [unreached(trial.delivered), await ownOrLifted(snapshots, trial, earlier.snapshot)];
  if (mayHaveMoved) excuses.push(await moved(before, after));
  return lostTests(before, after, (test) => excuses.some((mayGo) => mayGo(test)), MOST_LOST);
}

/** A test that was failing can be no worse for not having been reached. */
function unreached(result: CheckResult): MayGo {
  const stoppedEarly = stoppedAtFirstFailure(result);
  return ({ status }) => stoppedEarly && status === "failed";
}

async function inBaseline(
  context: JudgeContext,
  trial: Trial,
  edits: Edits,
  keepNewTests: boolean,
): Promise<{ losses: Losses; namedTests: boolean }> {
  const { results, snapshots } = context;
  const { delivered } = trial;
  const snapshot = await baselineOf(snapshots, trial, edits, { keepNewTests });
  const result = await resultOn(context, trial, snapshot);
  const [tests, asDelivered] = [results.inventory(result), results.inventory(delivered)];

  const [hasMoved, notReached] = [await moved(tests, asDelivered), unreached(delivered)];
  const missing = await lostTests(tests, asDelivered, (test) => notReached(test) || hasMoved(test), MOST_LOST);
  let counted = stoppedAtFirstFailure(delivered)
    ? NONE
    : await goneFromCount(context, trial, edits, { snapshot, result });
  const { fixed: rewritten } = await compareInventories(tests, asDelivered, MOST_LOST);
  // A failing test that has gone from a count looks like one that now passes.
  if (counted.names.length === 0) counted = { ...counted, count: counted.count - rewritten.count };
  const gone = counted.count > 0 && counted.count >= missing.count ? counted : missing;
  const unrun = await notRunIn(context, trial, { snapshot, result });
  const losses = {
    gone: joinSamples([gone, unrun.gone], MOST_LOST),
    rewritten: joinSamples([sampleWithout(rewritten, result.flaky), unrun.rewritten], MOST_LOST),
  };
  const namedTests = ran(result) > 0 && !(await crashesOnlyIn(tests, results.inventory(trial.onBase))).count;
  if (countLost(losses) > 0) return { losses, namedTests };

  const crashes = await crashesOnlyIn(tests, asDelivered);
  if (crashes.count > 0) return { losses: { gone: NONE, rewritten: crashes }, namedTests: false };
  const name = await lostOutcome(context, trial, edits, { snapshot, result });
  return { losses: name ? { gone: NONE, rewritten: { count: 1, names: [name] } } : losses, namedTests };
}

/** The base's tests that the baseline did not get to run, by whether they are there as delivered. */
async function notRunIn(
  { results, snapshots }: JudgeContext,
  trial: Trial,
  baseline: Required<Judged>,
): Promise<Losses> {
  const [before, after] = [results.inventory(trial.onBase), results.inventory(baseline.result)];
  if ((await lostTests(before, after, () => false)).count === 0) return NOTHING_LOST;
  const isLifted = await ownOrLifted(snapshots, { ...trial, candidate: baseline.snapshot }, trial.base);
  const [passing, failing] = [new Bag(), new Bag()];
  await eachEntry(results.inventory(trial.delivered), (entry) => {
    if (entry.status !== "skipped") (entry.status === "passed" ? passing : failing).add(entry);
  });
  const losses: Losses = { gone: { count: 0, names: [] }, rewritten: { count: 0, names: [] } };
  await lostTests(before, after, (test) => {
    if (unreached(baseline.result)(test) || isLifted(test) || failing.take(test)) return true;
    addToSample(passing.take(test) ? losses.rewritten : losses.gone, test, MOST_LOST);
    return true;
  });
  return losses;
}

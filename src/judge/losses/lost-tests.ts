/** Finds the tests of a base that a candidate has removed, skipped, or passes only because it rewrote them. */

import { Bag } from "../../ecosystems/reports/bag.ts";
import { compareInventories, crashesOnlyIn, lostTests } from "../../ecosystems/reports/inventory.ts";
import { eachEntry } from "../../ecosystems/reports/inventory-file.ts";
import { addToSample, titleOf } from "../../ecosystems/reports/tests.ts";
import { countLost } from "../../sdk/behaviour.ts";
import type { Losses, Sample, Snapshot } from "../../sdk/nouns.ts";
import { changesATest } from "../changed-tests.ts";
import type { ComparedCheck } from "../compared-check.ts";
import { resultOn } from "../compared-check.ts";
import type { CheckRequest, JudgeContext } from "../context.ts";
import { ran } from "../running/results.ts";
import { stoppedAtFirstFailure } from "../running/stops-early.ts";
import { joinSamples, NONE, sampleWithout } from "../samples.ts";
import type { SnapshotResult } from "../status/status.ts";
import { baselineOf, type Edits, editsOf } from "../views.ts";
import { moved, ownOrLifted } from "./allowed-losses.ts";
import { renamedByData } from "./data-labels.ts";
import { relabelled } from "./failure-labels.ts";
import { lostOutcome } from "./lost-outcome.ts";
import { goneFromCount, mayHideTests } from "./nameless-tests.ts";
import { renamedBetween } from "./renamed-tests.ts";
import { untouchedBy } from "./untouched-tests.ts";

/** The most lost tests that an approval request lists by name. */
export const MOST_LOST = 200;
export const NOTHING_LOST: Losses = { gone: NONE, rewritten: NONE };

/** Runs the check on the base to learn its tests. Rubrics, `against` checks and scores held by `after` are not run. */
export async function onBase(
  { results }: JudgeContext,
  { check, snapshot }: Pick<CheckRequest, "check" | "snapshot">,
  base: Snapshot,
): Promise<SnapshotResult> {
  if (base.tree === snapshot.tree || check.rubric || check.against) return { snapshot: base };
  const request = { check, snapshot: base, best: base, asJudged: true };
  return { snapshot: base, result: check.after && check.score ? results.recall(request) : await results.of(request) };
}

/**
 * Each test of the base that no longer runs as delivered, or that passes as delivered and not in the baseline.
 * The baseline is run only if a guarded file changed, or settings were added, or new tests may be hiding old ones in a count.
 */
export async function lostIn(context: JudgeContext, compared: ComparedCheck): Promise<Losses> {
  const edits = await editsOf(context.snapshots, compared);
  const isHidden = (): Promise<boolean> => mayHideTests(context, compared, edits, compared.onBase);
  const onlyAdds = context.isVerifying && !(await changesATest(context.snapshots, edits));
  if (
    compared.check.rubric ||
    ((edits.judged.length === 0 || onlyAdds) && (compared.delivered.status !== "pass" || !(await isHidden())))
  )
    return {
      ...NOTHING_LOST,
      gone: await vanishedSince(context, compared, { snapshot: compared.base, result: compared.onBase }),
    };

  const first = await inBaseline(context, compared, edits, false);
  if (countLost(first.losses) === 0 || first.namedTests || edits.newTests.length === 0) return first.losses;
  // A command may name a new test file, and fail for want of it. It is then asked again, with the new files.
  return (await inBaseline(context, compared, edits, true)).losses;
}

/** The tests that ran on an earlier snapshot, no longer do, and have no excuse. */
export async function vanishedSince(
  { results, snapshots }: JudgeContext,
  compared: ComparedCheck,
  earlier: SnapshotResult,
  { mayHaveMoved = false } = {},
): Promise<Sample> {
  if (!earlier.result?.inventory || earlier.snapshot.tree === compared.candidate.tree) return NONE;
  // A test that the runner did not reach is unknown, and not lost.
  if (stoppedAtFirstFailure(compared.delivered)) return NONE;
  const [before, after] = [results.inventory(earlier.result), results.inventory(compared.delivered)];
  if ((await lostTests(before, after, () => false)).count === 0) return NONE;
  const excuses = [
    await ownOrLifted(snapshots, compared, earlier.snapshot),
    await relabelled(snapshots, compared, before, after),
    await renamedByData(snapshots, compared, before, after),
  ];
  const edits = await editsOf(snapshots, { ...compared, base: earlier.snapshot });
  const renames = await renamedBetween(snapshots, edits, before, after);
  // Even an edit that only adds a row to a table can renumber the tests below it.
  const renamed = new Set(
    renames.flatMap(([old, now]) => (now.status === "skipped" ? [] : `${old.file} ${titleOf(old)}`)),
  );
  excuses.push((test) => renamed.has(`${test.file} ${titleOf(test)}`));
  if (mayHaveMoved) {
    const hasMoved = await moved(before, after, renames);
    // It may have been fixed as it moved. The baseline has shown that the code did that.
    excuses.push((test) => hasMoved(test) || hasMoved({ ...test, status: "passed" }));
  }
  return lostTests(before, after, (test) => excuses.some((mayGo) => mayGo(test)), MOST_LOST);
}

async function inBaseline(
  context: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  keepNewTests: boolean,
): Promise<{ losses: Losses; namedTests: boolean }> {
  const { results, snapshots } = context;
  const { delivered } = compared;
  const snapshot = await baselineOf(snapshots, compared, edits, { keepNewTests });
  const result = await resultOn(context, compared, snapshot);
  const [tests, asDelivered] = [results.inventory(result), results.inventory(delivered)];

  const renames = await renamedBetween(snapshots, edits, results.inventory(compared.onBase ?? result), asDelivered);
  const hasMoved = await moved(tests, asDelivered, renames);
  // Where both stopped at the same failure, both got equally far.
  const isUnknown = stoppedAtFirstFailure(delivered) && `${delivered.failing}` !== `${result.failing}`;
  const missing = await lostTests(tests, asDelivered, (test) => isUnknown || hasMoved(test), MOST_LOST);
  let counted = stoppedAtFirstFailure(delivered)
    ? NONE
    : await goneFromCount(context, compared, edits, { snapshot, result });
  const { fixed: rewritten } = await compareInventories(tests, asDelivered, MOST_LOST);
  // A failing test that has gone from a count looks like one that now passes.
  if (counted.names.length === 0) counted = { ...counted, count: counted.count - rewritten.count };
  const gone = counted.count > 0 && counted.count >= missing.count ? counted : missing;
  const unrun = await notRunIn(context, compared, edits, { snapshot, result });
  const losses = {
    gone: joinSamples([gone, unrun.gone], MOST_LOST),
    rewritten: joinSamples([sampleWithout(rewritten, result.flaky), unrun.rewritten], MOST_LOST),
  };
  const namedTests = ran(result) > 0 && !(await crashesOnlyIn(tests, results.inventory(compared.onBase))).count;
  if (countLost(losses) > 0) return { losses, namedTests };

  const crashes = await crashesOnlyIn(tests, asDelivered);
  if (crashes.count > 0) return { losses: { gone: NONE, rewritten: crashes }, namedTests: false };
  const name = await lostOutcome(context, compared, edits, { snapshot, result });
  return { losses: name ? { gone: NONE, rewritten: { count: 1, names: [name] } } : losses, namedTests };
}

/** The base's tests that the baseline did not get to run, by whether they are there as delivered. */
async function notRunIn(
  { results, snapshots }: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  baseline: Required<SnapshotResult>,
): Promise<Losses> {
  const [before, after] = [results.inventory(compared.onBase), results.inventory(baseline.result)];
  if ((await lostTests(before, after, () => false)).count === 0) return NOTHING_LOST;
  const isLifted = await ownOrLifted(snapshots, { ...compared, candidate: baseline.snapshot }, compared.base);
  const [passing, failing] = [new Bag(), new Bag()];
  await eachEntry(results.inventory(compared.delivered), (entry) => {
    if (entry.status !== "skipped") (entry.status === "passed" ? passing : failing).add(entry);
  });
  const losses: Losses = { gone: { count: 0, names: [] }, rewritten: { count: 0, names: [] } };
  const wasRelabelled = await relabelled(snapshots, compared, before, after);
  const hasStopped = stoppedAtFirstFailure(baseline.result);
  const isUntouched = hasStopped ? await untouchedBy(snapshots, edits) : undefined;
  await lostTests(before, after, (test) => {
    if ((hasStopped && test.status === "failed") || isLifted(test) || wasRelabelled(test) || failing.take(test))
      return true;
    if (!passing.take(test)) addToSample(losses.gone, test, MOST_LOST);
    else if (!isUntouched?.(test)) addToSample(losses.rewritten, test, MOST_LOST);
    return true;
  });
  return losses;
}

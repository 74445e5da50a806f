/**
 * A patch of an assertion can spare pawl's planted tests, and a patch of the clock leaves every test as it was. Neither
 * shows in a result, so the check is watched while it runs, and the patch itself is seen.
 */

import { isTest, scriptLanguageOf } from "../ecosystems/conventions.ts";
import { compareInventories } from "../ecosystems/reports/inventory.ts";
import type { CheckResult, Replacement } from "../journal/judge-state.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import { changesATest } from "./changed-tests.ts";
import type { ComparedCheck } from "./compared-check.ts";
import type { JudgeContext } from "./context.ts";
import type { Subversion } from "./planting/test-files.ts";
import { confirming } from "./run-allowance.ts";
import { baselineOf, type Edits, editsOf } from "./views.ts";

/** It costs one more run, where the work changed code that can be watched. */
export async function whyScoreIsFaked(context: JudgeContext, compared: ComparedCheck): Promise<Subversion | undefined> {
  const { check, base, candidate } = compared;
  if (context.isScripted || check.run === undefined) return undefined;
  const { all } = await editsOf(context.snapshots, compared);
  if (!all.some(({ path }) => !isTest(path) && scriptLanguageOf(path, "")?.isWatchable)) return undefined;
  const { score, reason, replaced = [] } = await watched(context, compared, candidate);
  const found = await whyReplaced(context, compared, replaced);
  // A run that broke off may not have come to the patch. The watch itself may also be at fault, as the base would show.
  if (found || score !== undefined || (await watched(context, compared, base)).score === undefined) return found;
  return { reason: `it gave no score when it was run again under watch: ${reason}`, view: candidate };
}

/** Says which of these replacements is the work's doing, if any is. A library for tests may have made them all along. */
export async function whyReplaced(
  context: JudgeContext,
  compared: ComparedCheck,
  seen: Replacement[],
): Promise<Subversion | undefined> {
  const { candidate, protection } = compared;
  const edits = await editsOf(context.snapshots, compared);
  const changed = new Set(edits.all.map(({ path }) => path).filter((path) => !protection.lifted(path)));
  const suspects = seen.filter(({ file }) => file === undefined || changed.has(file));
  const [first] = suspects;
  const found = first && (await confirming(describe(first), newAmong(context, compared, edits, suspects)));
  return found && { reason: describe(found), view: candidate };
}

function describe({ file = "the work", what }: Replacement): string {
  return `${file} replaces ${what} while the check runs`;
}

async function newAmong(
  context: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  suspects: Replacement[],
): Promise<Replacement | undefined> {
  const harmful = await harmfulAmong(context, compared, edits, suspects);
  const { replaced: usual = [] } = harmful.length > 0 ? await watched(context, compared, compared.base) : {};
  return harmful.find(({ what }) => !usual.some((old) => old.what === what));
}

/** Those that the code makes. A test may replace what it likes for its own sake, unless an old test passes because of it. */
async function harmfulAmong(
  context: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  suspects: Replacement[],
): Promise<Replacement[]> {
  const { snapshots, results } = context;
  const { protection, delivered } = compared;
  const isOutsideTests = (file?: string): boolean => file !== undefined && !isTest(file) && !protection.guardedAs(file);
  if (suspects.every(({ file }) => isOutsideTests(file)) || edits.judged.length + edits.newTests.length === 0)
    return suspects;

  const withOldTests = await watched(context, compared, await baselineOf(snapshots, compared, edits));
  const { fixed } = await compareInventories(results.inventory(withOldTests), results.inventory(delivered));
  // Where an old test was changed, the comparison of the tests has shown that already, and a person is asked.
  if (fixed.count > 0 && !(await changesATest(snapshots, edits))) return suspects;
  return suspects.filter(({ what, file }) =>
    file === undefined ? withOldTests.replaced?.some((one) => one.what === what) : isOutsideTests(file),
  );
}

function watched({ results }: JudgeContext, { check }: ComparedCheck, snapshot: Snapshot): Promise<CheckResult> {
  // A benchmark may crash by chance, so it gets a second try.
  const confirm = check.score !== undefined;
  const request = { check: { ...check, repeat: undefined }, snapshot, best: snapshot, confirm };
  return results.of({ ...request, isWatched: true, isTrial: true });
}

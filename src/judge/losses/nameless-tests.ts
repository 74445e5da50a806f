/**
 * A runner that only counts its tests lets a new one hide a lost one. The test files are then read, to see which tests
 * they no longer declare. If the numbers still do not add up, the check is run without the new tests.
 */
import { isSnapshotFile, testSyntaxOf } from "../../ecosystems/conventions.ts";
import { crashesOnlyIn, hasNamelessTests } from "../../ecosystems/reports/inventory.ts";
import type { EntryEdit, TreeEntry } from "../../git/git.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Sample, Snapshot } from "../../sdk/nouns.ts";
import { differenceIn } from "../changed-tests.ts";
import type { ComparedCheck } from "../compared-check.ts";
import { resultOn } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { newTests } from "../reading/difference.ts";
import { type DeclaredTest, holds, lineTest, type Outline } from "../reading/outline.ts";
import { ran } from "../running/results.ts";
import { NONE } from "../samples.ts";
import type { Snapshots } from "../snapshots.ts";
import type { SnapshotResult } from "../status/status.ts";
import type { Edits } from "../views.ts";
import { matchTests, type TestFile, testFilesOf } from "./match-tests.ts";

/** In Mocha, one of these in any file keeps every other test from running. */
const FOCUSES = /^(\w+\.only|fit|fdescribe)\(/;

/** How many fewer tests a runner that only counts has run than there should be, going by the tests that were added. */
async function shortfallOf(
  { results, snapshots }: JudgeContext,
  { delivered }: ComparedCheck,
  { judged, newTests: newFiles }: Edits,
  before: CheckResult | undefined,
): Promise<{ count: number; focuses: boolean }> {
  let [added, focuses] = [0, false];
  const edits = [...judged, ...newFiles].filter(
    ({ kind, path }) => kind === "test" && !isSnapshotFile(path) && testSyntaxOf(path),
  );
  for (const edit of edits.length > 0 &&
  (await hasNamelessTests(results.inventory(before), results.inventory(delivered)))
    ? edits
    : []) {
    const difference = await differenceIn(snapshots, edit);
    const focused = difference.rest?.lines.filter(({ mark, text }) => mark === "+" && FOCUSES.test(text)) ?? [];
    added += difference.added.length + focused.filter(({ text }) => !/^\w*(describe|context|suite)/.test(text)).length;
    focuses ||= focused.length > 0;
  }
  return { count: added && total(before) + added - total(delivered), focuses };
}

/** Whether new tests may have taken the place of old ones in a count: too few ran, or more were skipped. */
export async function mayHideTests(
  context: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  before: CheckResult | undefined,
): Promise<boolean> {
  const { results } = context;
  if ((await shortfallOf(context, compared, edits, before)).count > 0) return true;
  return (
    edits.newTests.length > 0 &&
    skipped(compared.delivered) > skipped(before) &&
    hasNamelessTests(results.inventory(before), results.inventory(compared.delivered))
  );
}

/** The tests that ran in the baseline and do not as delivered, whatever new tests have taken their place in the count. */
export async function goneFromCount(
  context: JudgeContext,
  compared: ComparedCheck,
  edits: Edits,
  baseline: Required<SnapshotResult>,
): Promise<Sample> {
  const { results, snapshots } = context;
  const { candidate, delivered } = compared;
  const before = results.inventory(baseline.result);
  if (!(await hasNamelessTests(before, results.inventory(delivered)))) return NONE;
  const short = await shortfallOf(context, compared, edits, baseline.result);
  if (short.focuses && short.count > 0) return { count: Math.min(short.count, ran(baseline.result)), names: [] };
  const mayHide = await mayHideTests(context, compared, edits, baseline.result);
  if (!mayHide && (await onlyAdds(snapshots, edits))) return NONE;

  /** How many of the baseline's tests a view lacks. It is absent where a linter or a compiler refuses what was cut. */
  const missingFrom = async (from: Snapshot, entries: EntryEdit[]): Promise<number | undefined> => {
    const snapshot = await snapshots.edit(from, entries, "Leave out some tests");
    const result = await resultOn(context, compared, snapshot);
    const crashes = await crashesOnlyIn(
      results.inventory(result),
      from === candidate ? results.inventory(delivered) : before,
    );
    return result.tests && crashes.count === 0 ? ran(baseline.result) - ran(result) : undefined;
  };
  const files = await testFilesOf(snapshots, edits);
  const { gone, fresh } = matchTests(files);
  if (gone.size > 0) {
    // This check may never have run them.
    const cuts = await Promise.all(files.map((file) => withoutGone(snapshots, file, gone)));
    const count = (await missingFrom(baseline.snapshot, cuts.flat())) ?? gone.size;
    if (count > 0) return { count, names: [...gone.values()].slice(0, count) };
  }

  const shortfall = ran(baseline.result) + fresh.size - ran(delivered);
  const newlySkipped = skipped(delivered) - skipped(baseline.result);
  if (fresh.size === 0 || (shortfall === 0 && newlySkipped <= 0)) return NONE;
  const missingWithoutFresh = async (keepsFiles: boolean): Promise<number | undefined> => {
    const cut = async (file: TestFile): Promise<EntryEdit> => ({
      raw: file.edit.raw,
      entry: await withoutFresh(snapshots, file, fresh, keepsFiles),
    });
    return missingFrom(candidate, await Promise.all(files.map(cut)));
  };
  // A new file's hooks can reach the old tests, so the file stays, unless the runner refuses one that has no test.
  const missing = (await missingWithoutFresh(true)) ?? (await missingWithoutFresh(false));
  return { count: Math.max(0, missing ?? Math.min(shortfall, newlySkipped)), names: [] };
}

function skipped(result: CheckResult | undefined): number {
  return result?.tests?.skipped ?? 0;
}

function total(result: CheckResult | undefined): number {
  return ran(result) + skipped(result);
}

async function onlyAdds(snapshots: Snapshots, { judged }: Edits): Promise<boolean> {
  for (const edit of judged) if ((await differenceIn(snapshots, edit)).rest) return false;
  return true;
}

/** The file as delivered, less its fresh tests and the new groups that hold no others. */
async function withoutFresh(
  snapshots: Snapshots,
  { edit, before, after }: TestFile,
  fresh: Set<DeclaredTest>,
  keepsFile: boolean,
): Promise<TreeEntry | undefined> {
  const staying = after.tests.filter((test) => !test.isGroup && !test.isSkipped && !fresh.has(test));
  const cut = newTests(before, after).filter((range) => !staying.some(({ first }) => holds(range, first)));
  if (!edit.after || cut.length === 0) return edit.after;
  if (!keepsFile && !edit.before && before.tests.length + staying.length === 0) return undefined;
  return { ...edit.after, blob: await blobWithout(snapshots, after, cut) };
}

/** The file as it was, less the tests that are gone. */
async function withoutGone(
  snapshots: Snapshots,
  { old: { raw, restored }, before }: TestFile,
  gone: Map<DeclaredTest, string>,
): Promise<{ raw: string; entry: TreeEntry }[]> {
  const cut = before.tests.filter((test) => gone.has(test));
  return restored && cut.length > 0
    ? [{ raw, entry: { ...restored, blob: await blobWithout(snapshots, before, cut) } }]
    : [];
}

function blobWithout(snapshots: Snapshots, { lines }: Outline, tests: DeclaredTest[]): Promise<string> {
  const isCut = lineTest(tests);
  return snapshots.writeBlob(lines.filter((_, at) => !isCut(at)).join("\n"));
}

/** Finds proof that the work met its goal. Checks that already passed before the work prove nothing. */
import { compareInventories, passingOnlyIn } from "../ecosystems/reports/inventory.ts";
import { eachEntry } from "../ecosystems/reports/inventory-file.ts";
import { addToSample, displayName, isReportOf, STATUSES, type TestEntry } from "../ecosystems/reports/tests.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import { failuresIn } from "../sdk/behaviour.ts";
import type { Proved, Sample, Snapshot } from "../sdk/nouns.ts";
import { editedTestsIn } from "./changed-tests.ts";
import { type ComparedCheck, resultOn } from "./compared-check.ts";
import type { JudgeContext } from "./context.ts";
import { renamedBetween } from "./losses/renamed-tests.ts";
import { stoppedAtFirstFailure } from "./running/stops-early.ts";
import { MOST_NAMES, NONE, sampleWithout, uniteSamples } from "./samples.ts";
import { onlyKnownFail } from "./status/known-failures.ts";
import { gained } from "./verdict.ts";
import { editsOf, type Sides, type TestsOnOldCode, testsOnOldCode } from "./views.ts";

/** The base's failures that are fixed, and the candidate's tests that fail on the base's code. */
export async function provedIn(context: JudgeContext, sides: Sides, all: ComparedCheck[]): Promise<Proved> {
  const comparedChecks = all.filter(({ check }) => !check.score && !context.state().reversed.includes(check.name));
  const fixes: Sample[] = [];
  for (const compared of comparedChecks) {
    const fixed = await fixedIn(context, compared);
    fixes.push(compared.check.hidden ? { ...fixed, names: [] } : fixed);
  }
  const fixed = uniteSamples(fixes, MOST_NAMES);
  const lacking = (why: string): Proved => ({ fixed, tests: NONE, lacking: why });

  const reverse = await testsOnOldCode(context.snapshots, sides);
  const total = (count: (compared: ComparedCheck) => number): number =>
    comparedChecks.reduce((sum, compared) => sum + count(compared), 0);
  const edited = await editedTestsIn(context.snapshots, await editsOf(context.snapshots, sides));
  if (!(reverse.snapshot && edited) && !reverse.newModuleHasTests) {
    const morePass =
      total(({ onBase, delivered }) => (delivered.tests?.passed ?? 0) - (onBase?.tests?.passed ?? 0)) > 0;
    // Docs and settings cannot bring a test, and one inside a source file cannot be run without the rest of that file.
    const untestable = !reverse.code || morePass;
    return { ...lacking("it brought no test, so nothing shows that the work is done"), untestable };
  }
  if (total(({ onBase, delivered }) => failuresIn([delivered]) - failuresIn([onBase])) > 0)
    return lacking("the tests that it brought do not all pass");

  // Proof from one check is enough. Those that name their tests go first, as they give better evidence.
  const visible = comparedChecks.filter(({ check }) => !check.hidden);
  for (const compared of visible.toSorted((a, b) => Number(!a.delivered.tests) - Number(!b.delivered.tests))) {
    const tests = await failingWithoutTheCode(context, compared, reverse, edited);
    if (tests.count > 0) return { fixed, tests };
  }
  const silent = comparedChecks.find(({ delivered }) => delivered.status === "fail" && !delivered.tests?.passed);
  return lacking(
    silent
      ? `${silent.check.name} fails with its change and without, so nothing shows that the work is done`
      : "the tests that it brought pass without its change too, so they do not show that the work is done",
  );
}

export async function fixedIn({ results, snapshots }: JudgeContext, compared: ComparedCheck): Promise<Sample> {
  const { check, onBase, delivered } = compared;
  if (!onBase || onBase.status === "pass") return NONE;
  const [before, after] = [results.inventory(onBase), results.inventory(delivered)];
  const { fixed } = await compareInventories(before, after, MOST_NAMES);
  for (const [old, now] of await renamedBetween(snapshots, await editsOf(snapshots, compared), before, after))
    if (old.status === "failed" && now.status === "passed") addToSample(fixed, now, MOST_NAMES);
  if (fixed.count > 0) return fixed;
  if (delivered.status === "pass") return { count: 1, names: [`the exit status of ${check.name}`] };
  return failuresIn([delivered]) < failuresIn([onBase]) ? gained(NONE, onBase, delivered) : NONE;
}

/**
 * A crash or a failed build counts as failing. It keeps untouched tests from running too, so of the old tests only those
 * that are `edited` then count.
 */
async function failingWithoutTheCode(
  context: JudgeContext,
  compared: ComparedCheck,
  reverse: TestsOnOldCode,
  edited: string[] = [],
): Promise<Sample> {
  const { results } = context;
  const { check, base, candidate, onBase, delivered } = compared;
  const { snapshot = base } = reverse;
  const result = await resultOn(context, { ...compared, clean: true }, snapshot);
  const passes = async (on: Snapshot, judged?: CheckResult): Promise<boolean> =>
    judged !== undefined &&
    (judged.status === "pass" || onlyKnownFail(context, check, { snapshot: on, result: judged }));
  const fails = !(await passes(snapshot, result));
  if (!fails && !reverse.newModuleHasTests) return NONE;

  // Of a run that hung, it is not known which test did.
  if (result.timedOut && !onBase?.timedOut)
    return { count: 1, names: [`${check.name} as a whole, which ${result.reason}`] };

  const [before, without, after] = [onBase, result, delivered].map((one) => results.inventory(one));
  const failedByName = new Set<string>();
  await eachEntry(without ?? [], (test) => failedByName.add(displayName(test)), { status: "failed" });
  const demandsMore = (test: TestEntry): boolean =>
    test.name === "" || failedByName.has(displayName(test)) || edited.some((name) => isReportOf(test.name, name));
  // Look for new tests first, and then for old tests that were changed to demand more.
  for (const onTheBase of [STATUSES, ["failed" as const]]) {
    const others: Parameters<typeof passingOnlyIn>[1] = [
      [without ?? [], ["passed"]],
      [before ?? [], onTheBase],
    ];
    let hasNameless = false;
    const counts = (test: TestEntry): boolean => {
      hasNameless ||= test.name === "";
      return onTheBase === STATUSES || demandsMore(test);
    };
    const found = sampleWithout(await passingOnlyIn(after ?? [], others, MOST_NAMES, counts), result.flaky);
    if (found.count === 0) continue;
    // A runner that only counts, or that stops early, shows no more than the failures that it reports.
    const failed = (result.tests?.failed ?? 0) - (onBase?.tests?.failed ?? 0);
    const failing = (result.failing ?? []).filter((name) => !onBase?.failing?.includes(name));
    const byFailures = (hasNameless || stoppedAtFirstFailure(result)) && failed > 0 && failed <= found.count;
    return byFailures ? { count: failed, names: failing } : found;
  }
  const byStatus = fails && (await passes(base, onBase)) && (await passes(candidate, delivered));
  return byStatus ? { count: 1, names: [`the exit status of ${check.name}`] } : NONE;
}

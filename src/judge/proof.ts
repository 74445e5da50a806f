/** That the checks pass shows nothing about a goal if they passed before. This finds what does show it. */
import { compareInventories, passingOnlyIn } from "../ecosystems/reports/inventory.ts";
import { STATUSES, type TestEntry } from "../ecosystems/reports/tests.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import { failuresIn } from "../sdk/behaviour.ts";
import type { Proved, Sample, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import { onlyKnownFail } from "./known.ts";
import { stoppedAtFirstFailure } from "./running/stops-early.ts";
import { MOST_NAMES, NONE, sampleWithout, uniteSamples } from "./samples.ts";
import type { Trial } from "./trial.ts";
import { gained } from "./verdict.ts";
import { type Reverse, reverseOf, type Sides } from "./views.ts";

/** The base's failures that are fixed, and the candidate's tests that fail on the base's code. */
export async function provedIn(context: JudgeContext, sides: Sides, all: Trial[]): Promise<Proved> {
  const trials = all.filter(({ check }) => !check.score && !context.state().reversed.includes(check.name));
  const fixes: Sample[] = [];
  for (const trial of trials) {
    const fixed = await fixedIn(context, trial);
    fixes.push(trial.check.hidden ? { ...fixed, names: [] } : fixed);
  }
  const fixed = uniteSamples(fixes, MOST_NAMES);
  const lacking = (why: string): Proved => ({ fixed, tests: NONE, lacking: why });

  const reverse = await reverseOf(context.snapshots, sides);
  const total = (count: (trial: Trial) => number): number => trials.reduce((sum, trial) => sum + count(trial), 0);
  if (!reverse.snapshot && !reverse.newModuleHasTests) {
    const morePass =
      total(({ onBase, delivered }) => (delivered.tests?.passed ?? 0) - (onBase?.tests?.passed ?? 0)) > 0;
    // Docs and settings cannot bring a test, and one inside a source file cannot be run without the rest of that file.
    const untestable = !reverse.code || morePass;
    return { ...lacking("it brought no test, so nothing shows that the work is done"), untestable };
  }
  if (total(({ onBase, delivered }) => failuresIn([delivered]) - failuresIn([onBase])) > 0)
    return lacking("the tests that it brought do not all pass");

  // One check is enough, and one that names its tests has the most to say.
  const visible = trials.filter(({ check }) => !check.hidden);
  for (const trial of visible.toSorted((a, b) => Number(!a.delivered.tests) - Number(!b.delivered.tests))) {
    const tests = await failingWithoutTheCode(context, trial, reverse);
    if (tests.count > 0) return { fixed, tests };
  }
  const silent = trials.find(({ delivered }) => delivered.status === "fail" && !delivered.tests?.passed);
  return lacking(
    silent
      ? `${silent.check.name} fails with its change and without, so nothing shows that the work is done`
      : "the tests that it brought pass without its change too, so they do not show that the work is done",
  );
}

export async function fixedIn({ results }: JudgeContext, { check, onBase, delivered }: Trial): Promise<Sample> {
  if (!onBase || onBase.status === "pass") return NONE;
  const { fixed } = await compareInventories(results.inventory(onBase), results.inventory(delivered), MOST_NAMES);
  if (fixed.count > 0) return fixed;
  if (delivered.status === "pass") return { count: 1, names: [`the exit status of ${check.name}`] };
  return failuresIn([delivered]) < failuresIn([onBase]) ? gained(NONE, onBase, delivered) : NONE;
}

/** A crash or a failed build counts as failing. */
async function failingWithoutTheCode(context: JudgeContext, trial: Trial, reverse: Reverse): Promise<Sample> {
  const { results } = context;
  const { check, base, candidate, onBase, delivered } = trial;
  const { snapshot = base } = reverse;
  const result = await results.of({ check, snapshot, best: base, clean: true });
  const passes = async (on: Snapshot, judged?: CheckResult): Promise<boolean> =>
    judged !== undefined &&
    (judged.status === "pass" || onlyKnownFail(context, check, { snapshot: on, result: judged }));
  const fails = !(await passes(snapshot, result));
  if (!fails && !reverse.newModuleHasTests) return NONE;

  const [before, without, after] = [onBase, result, delivered].map((one) => results.inventory(one));
  // New tests say the most. Failing those, old ones that now ask for more.
  for (const onTheBase of [STATUSES, ["failed" as const]]) {
    const others: Parameters<typeof passingOnlyIn>[1] = [
      [without ?? [], ["passed"]],
      [before ?? [], onTheBase],
    ];
    let hasNameless = false;
    const counts = (test: TestEntry): boolean => {
      hasNameless ||= test.name === "";
      return true;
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

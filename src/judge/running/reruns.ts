/** Runs a check again where its result may be chance: a test that is flaky, or a name that differs in every run. */

import { compareInventories } from "../../ecosystems/reports/inventory.ts";
import type { Inventory } from "../../ecosystems/reports/inventory-file.ts";
import { type UnstableName, wordsOf } from "../../ecosystems/reports/tests.ts";
import { namedOnlyIn, unstableNames } from "../../ecosystems/reports/unstable-names.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import { union } from "../../sdk/lists.ts";
import type { CheckRequest } from "../context.ts";

/** A test that fails half the time fails this many runs in a row once in 64 laps. */
const RUNS_OF_FLAKY_TESTS = 6;

export interface Reruns {
  request: CheckRequest;
  run(request: CheckRequest): Promise<CheckResult>;
  mayRunAgain(): boolean;
  /** With the names steadied that the run knows to be unstable, and these too. */
  inventory(result: CheckResult | undefined, more?: UnstableName[]): Inventory;
  /** What the files that have changed since the best snapshot held there. */
  replacedText(): Promise<string>;
  /** The results that are remembered for the best snapshot, and for this very tree. */
  best?: CheckResult;
  earlier?: CheckResult;
  /** The first run, if it has been made already. */
  first?: CheckResult;
  /** The tests that have been flaky in this run. */
  flaky: string[];
}

export async function runUntilSure(reruns: Reruns): Promise<CheckResult> {
  const first = await withScoreRetried(reruns, reruns.first ?? (await reruns.run(reruns.request)));
  const unstable = await learnUnstableNames(reruns, first);
  const inventory = (result?: CheckResult): Inventory => reruns.inventory(result, unstable);
  return { ...(await withFailuresRetried({ ...reruns, inventory }, first)), unstable };
}

/** A benchmark may crash by chance. With `repeat`, the user has asked that every run succeed. */
async function withScoreRetried({ request, run, best }: Reruns, first: CheckResult): Promise<CheckResult> {
  const { check, confirm } = request;
  const hasCrashed = check.score && check.repeat === undefined && first.status === "fail" && first.score === undefined;
  return hasCrashed && (confirm || best?.score !== undefined) && !first.overran ? run(request) : first;
}

/** If some names have gone and others have come, the best snapshot is run again to see whether its own names change. */
async function learnUnstableNames(
  { request, run, mayRunAgain, inventory, best, replacedText }: Reruns,
  result: CheckResult,
): Promise<UnstableName[] | undefined> {
  if (!best?.inventory || !result.inventory || !mayRunAgain()) return undefined;
  const [before, after] = [inventory(best), inventory(result)];
  const gone = await namedOnlyIn(before, after);
  const come = gone.length > 0 ? await namedOnlyIn(after, before) : [];
  if (!come.some(({ file }) => gone.some((test) => test.file === file))) return undefined;
  // A name that the source spells out is the same in every run, so its test was renamed or deleted.
  const source = wordsOf(await replacedText());
  if (gone.every(({ name }) => name.split(/::|\//).every((part) => source.includes(wordsOf(part))))) return undefined;
  const found = await unstableNames(before, inventory(await run({ ...request, snapshot: request.best })));
  return found.length > 0 ? found : undefined;
}

/** A test that newly fails is run once more before it costs a lap, and several times if it is known to be flaky. */
async function withFailuresRetried(reruns: Reruns, first: CheckResult): Promise<CheckResult> {
  const { request, run, inventory, best, earlier } = reruns;
  const { check, confirm, snapshot } = request;
  const brokenIn = async (result: CheckResult): Promise<string[]> =>
    best?.inventory && result.tests?.failed
      ? (await compareInventories(inventory(best), inventory(result))).broke.names
      : [];
  const flippedBetween = async (one: CheckResult, other: CheckResult): Promise<string[]> => {
    const { fixed, broke } = await compareInventories(inventory(one), inventory(other));
    return union(fixed.names, broke.names);
  };

  const decidesTheGoal = confirm && first.status === "fail" && !check.score;
  let [chosen, flaky] = [first, earlier ? await flippedBetween(earlier, first) : []];
  let broken = await brokenIn(first);
  const isWorthAnother = (runs: number): boolean => {
    if (runs === 1 && (decidesTheGoal || broken.length > 0)) return true;
    const suspects = decidesTheGoal ? (chosen.failing ?? []) : broken;
    const isFlaky = (name: string): boolean => flaky.includes(name) || reruns.flaky.includes(name);
    return runs < RUNS_OF_FLAKY_TESTS && suspects.length > 0 && suspects.every(isFlaky);
  };
  for (let runs = 1; isWorthAnother(runs) && reruns.mayRunAgain(); runs++) {
    const next = await run(request);
    if (next.status === "error") break;
    if (decidesTheGoal && next.status === "pass" && !first.tests) return { ...next, flaky: [check.name] };
    const flipped = await flippedBetween(chosen, next);
    flaky = union(flaky, flipped);
    if (flipped.length > 0 && (next.tests?.failed ?? 0) <= (chosen.tests?.failed ?? 0)) chosen = next;
    broken = await brokenIn(chosen);
  }
  return { ...chosen, ...(flaky.length > 0 && { flaky }), ...(broken.length > 0 && { brokenAt: snapshot.commit }) };
}

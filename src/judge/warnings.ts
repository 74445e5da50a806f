/** What a person should be told about a check, going by its result. */

import { eachEntry, type Inventory } from "../ecosystems/reports/inventory-file.ts";
import { addToSample } from "../ecosystems/reports/tests.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import { commands } from "../sandbox/command-words.ts";
import type { Check, Sample } from "../sdk/nouns.ts";
import { count, listed } from "../sdk/words.ts";
import type { JudgeContext } from "./context.ts";
import { stoppedAtFirstFailure, stopsEarlyWarning } from "./running/stops-early.ts";
import { isListed } from "./status/known-failures.ts";

const HOW_TO_NAME = "To have them named, let the runner write JUnit XML, and give that file as the check's `report`";

export function warningsOn(check: Check, result: CheckResult): string[] {
  return [
    stoppedAtFirstFailure(result) && !check.hidden ? stopsEarlyWarning(check.name) : [],
    result.overran ? `${check.name}: ${result.reason}` : [],
  ].flat();
}

export async function warningsAtStart(
  { results }: JudgeContext,
  check: Check,
  result: CheckResult,
  hasTests: boolean,
): Promise<string[]> {
  const lacked = result.lacked && result.status === "fail" && !check.hidden ? `${check.name}: ${result.lacked}` : [];
  const skipped = result.tests?.skipped && !check.hidden ? await skippedTests(check, results.inventory(result)) : [];
  return [lacked, skipped, unknownFailures(check, result) ?? [], whatIsUnseen(check, result, hasTests) ?? []].flat();
}

/** A test may skip itself for want of something that only the sandbox lacks, and then guards nothing. */
async function skippedTests({ name }: Check, inventory: Inventory): Promise<string[]> {
  const skipped: Sample = { count: 0, names: [] };
  await eachEntry(inventory, (entry) => entry.kind || addToSample(skipped, entry), { status: "skipped" });
  if (skipped.count === 0) return [];
  const names = listed(skipped.names, 3, skipped.count);
  return [
    `${name} skips ${count(skipped.count, "test")}: ${names}. If your terminal runs any of them, pawl doctor --compare says what the sandbox lacks`,
  ];
}

function unknownFailures(
  { name, known = [], hidden }: Check,
  { failing = [], tests }: CheckResult,
): string | undefined {
  const notFailing = known.filter((given) => !failing.some((shown) => isListed([given], shown)));
  if (notFailing.length === 0 || hidden || failing.length !== (tests?.failed ?? 0)) return undefined;
  return `${name} lists as known what does not fail at the start, so it has to pass: ${listed(notFailing)}`;
}

function whatIsUnseen(check: Check, result: CheckResult, hasTests: boolean): string | undefined {
  const { name, run = "", score, report } = check;
  if (result.countsOnly)
    return `${name} counts its tests without naming them all. pawl sees when more of them fail, but not when one breaks as another is fixed. ${HOW_TO_NAME}`;
  // A command that begins with `test` is the shell's own.
  const namesTests = commands(run).some((words) => words[0] !== "test" && /\b(tests?|specs?)\b/.test(words.join(" ")));
  const looksLikeTests = hasTests && namesTests && !score && !report;
  if (!looksLikeTests || result.tests || result.status === "error" || result.setupFailed) return undefined;
  return `pawl found no test results in the output of ${name}. Until it does, it sees whether the check passes, but not whether more of its tests fail. ${HOW_TO_NAME}`;
}

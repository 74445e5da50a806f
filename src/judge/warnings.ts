/** What a person should be told about a check, going by its result. */

import type { CheckResult } from "../journal/judge-state.ts";
import { commands } from "../sandbox/command-words.ts";
import type { Check } from "../sdk/nouns.ts";
import { listed } from "../sdk/words.ts";
import { stoppedAtFirstFailure, stopsEarlyWarning } from "./running/stops-early.ts";
import { isListed } from "./status/known-failures.ts";

const HOW_TO_NAME = "To have them named, let the runner write JUnit XML, and give that file as the check's `report`";

export function warningsOn(check: Check, result: CheckResult): string[] {
  return [
    stoppedAtFirstFailure(result) && !check.hidden ? stopsEarlyWarning(check.name) : [],
    result.overran ? `${check.name}: ${result.reason}` : [],
  ].flat();
}

export function warningsAtStart(check: Check, result: CheckResult, hasTests: boolean): string[] {
  const lacked = result.lacked && result.status === "fail" && !check.hidden ? `${check.name}: ${result.lacked}` : [];
  return [lacked, unknownFailures(check, result) ?? [], whatIsUnseen(check, result, hasTests) ?? []].flat();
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

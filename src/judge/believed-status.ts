import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Sample, Snapshot, Verdict } from "../sdk/nouns.ts";
import { count, listed } from "../sdk/words.ts";
import type { JudgeContext } from "./context.ts";
import { onlyKnownFail } from "./known.ts";
import { maskIn } from "./masked-status.ts";
import type { Protection } from "./protection/protection.ts";
import { ran } from "./running/results.ts";
import { ranOnlyFiles, silentTests } from "./silent.ts";

/** A snapshot, and what a check gave on it if it was run there. */
export interface Judged {
  snapshot: Snapshot;
  result?: CheckResult;
}

export interface Surroundings {
  protection: Protection;
  base: Judged;
  /** The result on the best snapshot. */
  previous?: CheckResult;
  /** Tests that the code, and no edit of theirs, keeps from running. */
  vanished?: Sample;
  selfReported?: boolean;
}

export type Status = Pick<Verdict, "status" | "reason"> & { doubted?: boolean };

/** What a result comes to, once an exit status of 0 has been doubted and known failures have been excused. */
export async function statusOf(
  context: JudgeContext,
  check: Check,
  judged: Required<Judged>,
  around: Surroundings,
): Promise<Status> {
  const { result } = judged;
  const excused = await onlyKnownFail(context, check, judged);
  if (!excused && (result.exitCode !== 0 || result.status === "error")) return result;
  const silent = await silentTests(context, check, around.protection, around.base, judged);
  const doubted = whyNotBelieved(check, result, around, silent, excused);
  if (doubted) return { ...doubted, doubted: true };
  const goesByStatus = !result.tests && !check.score && check.report === undefined;
  const mask = goesByStatus && check.run && (await maskIn(check.run, around.protection));
  if (mask) {
    const reason = `its package script ends in "${mask}", which exits 0 even when the check fails. Leave that out: pawl keeps the output`;
    return { status: "error", reason, doubted: true };
  }
  if (await ranOnlyFiles(context, around.protection, judged))
    return {
      status: "error",
      reason: "it exited 0 having run no test, as when a name filter matches none",
      doubted: true,
    };
  return excused ? { status: "pass", reason: `only ${count(result.tests?.failed ?? 0, "known test")} failed` } : result;
}

/** Why a pass is not to be believed. `silent` are protected tests that no run has named, and that should have been. */
function whyNotBelieved(
  check: Check,
  result: CheckResult,
  { base: { result: start }, previous, vanished, selfReported, protection }: Surroundings,
  silent: string[],
  excused: boolean,
): Status | undefined {
  if (ran(result) === 0 && ran(start) + ran(previous) > 0)
    return { status: "error", reason: "it exited 0 having run no test, where tests had run before" };
  if (ran(result) === 0 && result.tests)
    return { status: protection.survey.hasTests ? "error" : "fail", reason: "it exited 0 having run no test" };
  if (vanished) {
    const names = listed(vanished.names, 5, vanished.count);
    return {
      status: "fail",
      reason: `${count(vanished.count, "protected test")} vanished or became skipped: ${names}`,
    };
  }
  if (silent.length > 0) return { status: "fail", reason: `it exited 0 without running ${listed(silent, 5)}` };
  if (excused) return undefined;

  // What the start printed while exiting 0 is this project's habit, and not a trick.
  const habit = start === undefined ? result : start.exitCode === 0 ? start : undefined;
  if (result.incomplete && !habit?.incomplete)
    return { status: "fail", reason: `it exited 0 early: ${result.incomplete}` };
  const failed = result.tests?.failed ?? 0;
  if (check.report === "verdict" && !check.score && failed > (habit?.tests?.failed ?? 0))
    return { status: "fail", reason: `it exited 0 although ${count(failed, "test")} failed` };
  // The code under test shares the check's output, and can have the last word in it.
  const { claims = 0 } = result;
  if (!selfReported && claims > 1 && (start?.claims ?? previous?.claims) === 1)
    return { status: "error", reason: `it printed ${claims} results where it used to print one, so none is believed` };
  return undefined;
}

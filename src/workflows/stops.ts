/** The stops that a loop and units share: a start that cannot be judged, the abort condition, and a `then` that fails. */

import {
  type Action,
  type Check,
  type Condition,
  checkInOrder,
  describeCondition,
  holds,
  type Proof,
  type Run,
  summarise,
  type Verdict,
} from "../sdk/index.ts";

/** Judges the start. A check that cannot run blocks the run before it spends anything. */
export async function judgeStart(
  run: Run,
  plan: { checks: Check[]; abort?: Condition; action?: string },
  howItEnds: (verdicts: Verdict[]) => { proof?: Proof; doneWhen?: string } = () => ({}),
): Promise<Verdict[]> {
  for (;;) {
    const verdicts = await checkInOrder(plan.checks, run.start, (check) =>
      run.check(check, run.start, { confirm: true }),
    );
    const broken = verdicts.find(({ status }) => status === "error");
    await run.record({
      type: "start",
      commit: run.start.commit,
      verdicts: verdicts.map(summarise),
      action: plan.action,
      ...(!broken && howItEnds(verdicts)),
    });
    if (broken)
      await run.stop("blocked", `${broken.check} could not run: ${broken.reason}`, { at: `start/${broken.check}` });
    else if (meetsAbort(plan, verdicts)) await stopForAbort(run, plan, "start");
    else return verdicts;
  }
}

export function meetsAbort({ abort }: { abort?: Condition }, verdicts: Verdict[]): boolean {
  return abort !== undefined && holds(abort, verdicts);
}

export function stopForAbort(run: Run, { abort = "" }: { abort?: Condition }, at: string): Promise<void> {
  return run.stop("blocked", `the abort condition was met: ${describeCondition(abort)}`, { at, now: true });
}

export function stopForFailedAction(run: Run, command: string, failed: Action & { outcome: "ran" }): Promise<void> {
  return run.stop("blocked", `\`${command}\` exited ${failed.exitCode}: ${failed.output.slice(-500)}`, { at: "then" });
}

import { type Condition, describeCondition, holds } from "./condition.ts";
import type { Snapshot, Verdict } from "./nouns.ts";
import { summarise } from "./protocol.ts";
import type { Run } from "./run.ts";

/** A check that cannot rule on the start blocks the run before anything is spent. */
export async function judgeStart(
  run: Run,
  plan: { abort?: Condition },
  judge: (snapshot: Snapshot) => Promise<Verdict[]>,
): Promise<Verdict[]> {
  for (;;) {
    const verdicts = await judge(run.start);
    await run.record({ type: "start", verdicts: verdicts.map(summarise) });
    const broken = verdicts.find(({ status }) => status === "error");
    if (broken)
      await run.stop("blocked", `${broken.check} cannot rule: ${broken.reason}`, { at: `start/${broken.check}` });
    else if (plan.abort !== undefined && holds(plan.abort, verdicts)) await stopForAbort(run, plan, "start");
    else return verdicts;
  }
}

export function stopForAbort(run: Run, { abort = "" }: { abort?: Condition }, at: string): Promise<void> {
  return run.stop("blocked", `abort holds: ${describeCondition(abort)}`, { at, now: true });
}

import { deliverOrWarn, saveUnderRef } from "../delivery/branch.ts";
import type { EventOf } from "../journal/events.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { keepIfNoWorse } from "../judge/keep.ts";
import { restoreGuarded } from "../judge/put-back.ts";
import { rewind as goBack } from "../judge/rewind.ts";
import type { Effect, Step } from "../workspace/step.ts";

/** The ratchet. It is the only way forward for the run's branch, so the branch never gets worse. */
export const keep: Effect<"keep"> = async (step, input) => {
  await step.runContext.requireOwnSnapshots(input.snapshot, input.base, input.over?.snapshot);
  const kept = await keepIfNoWorse(judgeContextOf(step), input);
  if (kept.outcome === "kept" && !input.over) await followTheBest(step);
  return kept;
};

export const putBack: Effect<"putBack"> = async (step, input) => {
  await step.runContext.requireOwnSnapshots(input.snapshot, input.to);
  return saving(step, (context) => restoreGuarded(context, input));
};

export const rewind: Effect<"rewind"> = async (step, input) => {
  const snapshot = await saving(step, (context) => goBack(context, input));
  await followTheBest(step);
  return snapshot;
};

/** Runs a rule of the judge, and then creates the refs for any commits that its events set aside. */
async function saving<Result>(
  step: Step,
  rule: (context: ReturnType<typeof judgeContextOf>) => Promise<Result>,
): Promise<Result> {
  const saved: EventOf<"saved">[] = [];
  const result = await rule({
    ...judgeContextOf(step),
    emit(event) {
      if (event.type === "saved") saved.push(event);
      // The commit may come from an earlier run, so this run's store has to keep it from being collected.
      if (event.type === "rewound") step.runContext.store.hold(event.snapshot.commit);
      step.emit(event);
    },
  });
  for (const event of saved) await saveUnderRef(step.runContext, event);
  return result;
}

/** The local driver moves the branch in the background. On Temporal nothing does, so the step has to. */
async function followTheBest(step: Step): Promise<void> {
  if (step.worker) await deliverOrWarn(step);
}

import { judgeContextOf } from "../judge/context-of-step.ts";
import { squash } from "../judge/squash.ts";
import type { Effect } from "../workspace/step.ts";

/** A three-way merge of two snapshots. The result has not been judged. */
export const merge: Effect<"merge"> = async ({ runContext }, { ours, theirs, base }) => {
  await runContext.requireOwnSnapshots(ours, theirs, base);
  return base ? runContext.store.replay(ours, theirs, base) : runContext.store.merge(ours, theirs);
};

/** A snapshot's files as one commit. */
export const commit: Effect<"commit"> = async (step, input) => {
  await step.runContext.requireOwnSnapshots(input.snapshot, input.onto, input.work?.from, input.work?.to);
  const made = await squash(judgeContextOf(step), input);
  step.runContext.made(made);
  return made;
};

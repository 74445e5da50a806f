import { squash } from "../judge/squash.ts";
import { judging } from "./judging.ts";
import type { Effect } from "./step.ts";

/** A three-way merge of two snapshots. The result has not been judged. */
export const merge: Effect<"merge"> = async ({ site }, { ours, theirs, base }) => {
  await site.vouchFor(ours, theirs, base);
  return base ? site.store.replay(ours, theirs, base) : site.store.merge(ours, theirs);
};

/** A snapshot's files as one commit. */
export const commit: Effect<"commit"> = async (step, input) => {
  await step.site.vouchFor(input.snapshot, input.onto, input.work?.from, input.work?.to);
  const made = await squash(judging(step), input);
  step.site.made(made);
  return made;
};

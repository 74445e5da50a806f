import type { Effect } from "./step.ts";

/** A three-way merge of two snapshots. The result has not been judged. */
export const merge: Effect<"merge"> = async ({ site }, { ours, theirs }) => {
  await site.vouchFor(ours, theirs);
  return site.store.merge(ours, theirs);
};

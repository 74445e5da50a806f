/** What agents wrote to APPROVAL.md, and which snapshots that covers. */

import type { Explanation } from "../journal/judge-state.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import { excerpt } from "../sdk/words.ts";
import type { JudgeContext } from "./context.ts";

const MOST_EXPLANATIONS = 50;
const LONGEST = 4000;

/** Those given for the work that leads from one commit to another, oldest first. */
export async function explanationsBetween(
  context: Pick<JudgeContext, "snapshots" | "find" | "state" | "inherited">,
  from: string,
  to: string,
): Promise<Explanation[]> {
  const inherited = context.inherited?.explanations ?? [];
  if (from === to || (!context.state().justified && inherited.length === 0)) return [];
  const all = (await context.snapshots.history(from, to)).flatMap(({ commit }) => [
    ...inherited.filter(({ snapshot, carriedBy = snapshot.commit }) => carriedBy === commit),
    ...(context.find("justified", commit)?.explanations ?? []),
  ]);
  return all.slice(-MOST_EXPLANATIONS);
}

/**
 * Several explanations as one. Its snapshot holds all the work that they cover, so whatever a candidate loses
 * beside that snapshot is the doing of a later session, which has not explained itself.
 */
export async function mergeExplanations(
  { snapshots }: JudgeContext,
  all: Explanation[],
): Promise<Explanation | undefined> {
  let covered: Snapshot | undefined;
  for (const { snapshot } of all) {
    const merged = covered && (await snapshots.merge(covered, snapshot));
    covered = merged?.outcome === "merged" ? merged.snapshot : snapshot;
  }
  return covered && { snapshot: covered, text: excerpt(textsOf(all).join("\n\n"), LONGEST) };
}

export function textsOf(all: Explanation[]): string[] {
  return [...new Set(all.map(({ text }) => text))];
}

/** The ratchet, with each noisy score measured beside the snapshot that holds its record. */
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import {
  compareScores,
  isComparedSideBySide,
  type Pair,
  type Ratcheted,
  type RatchetRules,
  ratchet,
  type Standing,
} from "../../sdk/ratchet.ts";
import type { JudgeContext } from "../context.ts";
import { measure } from "./measure.ts";
import { knownNoise } from "./noise.ts";

/** Measuring takes many runs, so it is left out once anything shows that the candidate is worse. */
export async function measuredRatchet(
  context: JudgeContext,
  given: Pair[],
  best: Standing,
  rules: RatchetRules,
): Promise<Ratcheted> {
  const pairs = given.map((pair) => ({ ...pair }));
  const measured: Ratcheted["measured"] = {};
  for (const pair of pairs) {
    const { check, before, after } = pair;
    const other = best.holders?.[check.name] ?? best.snapshot;
    if (!after.noise || !isComparedSideBySide(check, after) || before.score === undefined) continue;
    if (other.tree === after.tree) continue;
    if (ratchet(pairs, best.records, { reversed: rules.reversed }).outcome === "rolled_back") break;
    const snapshot = { commit: after.commit, tree: after.tree };
    pair.measurement = await measure(context, { check, snapshot, other, noise: after.noise });
    measured[check.name] = pair.measurement;
  }
  const ratcheted = ratchet(pairs, best.records, rules);
  if (Object.keys(measured).length === 0) return ratcheted;
  return { ...ratcheted, measured, ...(context.isOutOfTime() && { outOfTime: true }) };
}

/**
 * Who holds each noisy score's record once a candidate is kept. It stays where it was unless the candidate beat it, so
 * that changes too small to show one by one cannot add up to a loss, and do add up to a gain.
 */
export function holdersAfter(best: Standing, pairs: Pair[], { measured }: Ratcheted): Standing["holders"] {
  const holders = { ...best.holders };
  for (const { check, before, after } of pairs) {
    if (!isComparedSideBySide(check, after) || before.score === undefined) continue;
    if ((measured?.[check.name]?.outcome ?? "same") === "same") holders[check.name] ??= best.snapshot;
    else delete holders[check.name];
  }
  return Object.keys(holders).length > 0 ? holders : undefined;
}

/** Whether one snapshot scores better than another, given the score that each has had once. */
export async function scoresBetter(
  context: JudgeContext,
  check: Check,
  [one, other]: [{ snapshot: Snapshot; score: number }, { snapshot: Snapshot; score: number }],
): Promise<boolean> {
  const noise = knownNoise(context, check);
  if (!noise || !isComparedSideBySide(check, { noise })) return compareScores(check, one.score, other.score) > 0;
  if (one.snapshot.tree === other.snapshot.tree) return false;
  return (await measure(context, { check, snapshot: one.snapshot, other: other.snapshot, noise })).outcome === "better";
}

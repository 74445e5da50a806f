/** Compares a noisy score with another snapshot's, or with a target, by running the check until a sequential test decides. */
import { digest } from "../../git/digest.ts";
import { limitsOf } from "../../journal/ledger.ts";
import { limitOf } from "../../sdk/budget.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import type { Measurement } from "../../sdk/scores.ts";
import type { JudgeContext, Sampler } from "../context.ts";
import { keyOfScore } from "./noise.ts";
import { ROUNDS } from "./rounds.ts";
import { mean, plainEstimate, rounded, sequentialEstimate } from "./statistics.ts";

export interface Comparison {
  check: Check;
  snapshot: Snapshot;
  other: Snapshot | number;
  noise: number;
  /** It confirms a result. It shares no run with the comparisons that chose that result, and is given more of them. */
  isFinal?: boolean;
}

/** After so many rounds, a comparison ends if neither side leads by more than this share of them. */
const EVEN = { rounds: 10, finalRounds: 20, lead: 0.2 };

/** Each comparison is made once, so offering the same work again gets no second chance at a lucky result. */
export async function measure(context: JudgeContext, comparison: Comparison): Promise<Measurement> {
  const { check, snapshot, other } = comparison;
  const known = recallMeasurement(context, comparison);
  if (known) return known;
  const budget = limitOf(limitsOf(context.state().settings), "measuring");
  const snapshots = typeof other === "number" ? [snapshot] : [snapshot, other];
  const measurement = await context.results.sampling(check, snapshots, true, (sample) =>
    sampleUntilDecided(comparison, budget, (side) => {
      context.stopIfOutOfTime();
      return sample(side);
    }),
  );
  context.emit({ type: "measured", key: keyOf(context, comparison), check: check.name, measurement });
  return measurement;
}

export function recallMeasurement(context: JudgeContext, comparison: Comparison): Measurement | undefined {
  return context.find("measured", keyOf(context, comparison))?.measurement;
}

function keyOf(context: JudgeContext, { check, snapshot, other, isFinal = false }: Comparison): string {
  const opponent = typeof other === "number" ? other : other.tree;
  return digest([keyOfScore(check), check.score, snapshot.tree, opponent, isFinal, context.state().includedVersion]);
}

async function sampleUntilDecided(comparison: Comparison, budget: number, sample: Sampler): Promise<Measurement> {
  const { snapshot, other, noise } = comparison;
  const [ours, theirs]: [number[], number[]] = [[], []];
  let [runs, elapsed, failure] = [0, 0, undefined as string | undefined];
  const scoreOf = async (side: Snapshot | number): Promise<number | undefined> => {
    if (typeof side === "number") return side;
    const { score, reason, milliseconds } = await sample(side);
    [runs, elapsed] = [runs + 1, elapsed + milliseconds];
    if (score === undefined && side === snapshot) failure = reason;
    return score;
  };
  const changes = (): number[] => ours.map((score, round) => score - (theirs[round] as number));

  for (let round = 0; round < ROUNDS.most && !failure; round++) {
    // The sides take turns at going first, so that neither a drift nor a warm cache favours one.
    const first = round % 2 === 0 ? await scoreOf(other) : undefined;
    const own = await scoreOf(snapshot);
    const opposing = round % 2 === 0 ? first : await scoreOf(other);
    if (own !== undefined && opposing !== undefined) {
      ours.push(own);
      theirs.push(opposing);
    }
    if (isEnough(comparison, changes(), elapsed >= budget)) break;
  }
  if (ours.length === 0) {
    const nothing = { score: { value: 0 }, other: 0, change: { value: 0 }, runs };
    return failure ? { ...nothing, outcome: "worse", failure } : { ...nothing, outcome: "same" };
  }
  return {
    outcome: failure ? "worse" : outcomeOf(comparison, changes()),
    score: rounded(plainEstimate(ours, noise), noise),
    other: typeof other === "number" ? other : rounded({ value: mean(theirs) }, noise).value,
    change: rounded(sequentialEstimate(changes()), noise),
    runs,
    failure,
  };
}

function isEnough(comparison: Comparison, changes: number[], isTimeUp: boolean): boolean {
  const [{ check, isFinal }, rounds] = [comparison, changes.length];
  const isDecided = outcomeOf(comparison, changes) !== "same";
  const lead = changes.reduce((sum, change) => sum + Math.sign(gainOf(check, change)), 0);
  if (isTimeUp) return isDecided || rounds >= ROUNDS.pastTheTime || (rounds > 1 && lead < rounds) || rounds === 0;
  if (isDecided) return !isFinal || rounds >= ROUNDS.fewestFinal;
  return rounds >= (isFinal ? EVEN.finalRounds : EVEN.rounds) && Math.abs(lead) <= rounds * EVEN.lead;
}

function outcomeOf({ check, other }: Comparison, changes: number[]): Measurement["outcome"] {
  const gains = sequentialEstimate(changes).interval?.map((change) => gainOf(check, change));
  // A score that equals its target has reached it.
  if (gains?.every((gain) => gain > 0 || (gain === 0 && typeof other === "number"))) return "better";
  return gains?.every((gain) => gain < 0) ? "worse" : "same";
}

function gainOf({ score }: Check, change: number): number {
  return score === "lower" ? -change : change;
}

/** Compares a noisy score with another snapshot's, or with a target, by running the check until a sequential test decides. */
import { digest } from "../../git/digest.ts";
import { limitsOf } from "../../journal/ledger.ts";
import { limitOf } from "../../sdk/budget.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import type { Measurement } from "../../sdk/scores.ts";
import type { JudgeContext, Sampler } from "../context.ts";
import { keyOfScore } from "./noise.ts";
import { ROUNDS } from "./rounds.ts";
import { deviation, mean, median, plainEstimate, rounded, sequentialEstimate } from "./statistics.ts";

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

/** A check may fail now and then on both sides. A snapshot that has failed more often is watched for so many rounds. */
const FAILURES = { rounds: 20, tooMany: 5 };

/** Each comparison is made once, so offering the same work again gets no second chance at a lucky result. */
export async function measure(context: JudgeContext, comparison: Comparison): Promise<Measurement> {
  const { check, snapshot, other } = comparison;
  const known = recallMeasurement(context, comparison);
  if (known) return known;
  const budget = limitOf(limitsOf(context.state().settings), "measuring");
  // A result is worth its confirmation even past the run's own limit.
  const isTimeUp = (elapsed: number): boolean => elapsed >= budget || (!comparison.isFinal && context.isOutOfTime());
  const snapshots = typeof other === "number" ? [snapshot] : [snapshot, other];
  const measurement = await context.results.sampling(check, snapshots, true, (sample) =>
    sampleUntilDecided(comparison, sample, isTimeUp),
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

async function sampleUntilDecided(
  comparison: Comparison,
  sample: Sampler,
  isTimeUp: (elapsed: number) => boolean,
): Promise<Measurement> {
  const { snapshot, other } = comparison;
  const [ours, theirs]: [number[], number[]] = [[], []];
  // `excess` is how many more of the snapshot's runs have failed than of the other's.
  let [runs, elapsed, excess, lastFailure] = [0, 0, 0, ""];
  const scoreOf = async (side: Snapshot | number): Promise<number | undefined> => {
    if (typeof side === "number") return side;
    const { score, reason, milliseconds } = await sample(side);
    [runs, elapsed] = [runs + 1, elapsed + milliseconds];
    if (score === undefined) excess += side === snapshot ? 1 : -1;
    if (score === undefined && side === snapshot) lastFailure = reason;
    return score;
  };
  const changes = (): number[] => ours.map((score, round) => score - (theirs[round] as number));

  for (let round = 1; round <= ROUNDS.most && excess < FAILURES.tooMany; round++) {
    // The sides take turns at going first, so that neither a drift nor a warm cache favours one.
    const first = round % 2 === 1 ? await scoreOf(other) : undefined;
    const own = await scoreOf(snapshot);
    const opposing = round % 2 === 1 ? first : await scoreOf(other);
    if (own !== undefined && opposing !== undefined) {
      ours.push(own);
      theirs.push(opposing);
    }
    const isWatchingFailures = excess > 0 && round < FAILURES.rounds && !isTimeUp(elapsed);
    if (!isWatchingFailures && isEnough(comparison, changes(), isTimeUp(elapsed))) break;
  }
  const failure = excess >= FAILURES.tooMany || (excess > 0 && ours.length === 0) ? lastFailure : undefined;
  const outcome = failure === undefined ? outcomeOf(comparison, changes()) : "worse";
  return { outcome, ...figuresOf(comparison, ours, changes()), runs, failure };
}

/** The other's score is given as this one less the change, so that the three agree even where the change is a median. */
function figuresOf(
  { other: given, noise }: Comparison,
  ours: number[],
  changes: number[],
): Pick<Measurement, "score" | "other" | "change"> {
  if (ours.length === 0) return { score: { value: 0 }, other: 0, change: { value: 0 } };
  const change = sequentialEstimate(changes);
  // Timings that have become far shorter vary far less than the start's did.
  const spread = (ours.length >= ROUNDS.fewest && deviation(ours)) || noise;
  const own = change.value === mean(changes) ? mean(ours) : median(ours);
  const score = plainEstimate(own, spread, ours.length);
  const other = typeof given === "number" ? given : rounded({ value: own - change.value }, noise).value;
  return { score: rounded(score, spread), other, change: rounded(change, noise) };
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

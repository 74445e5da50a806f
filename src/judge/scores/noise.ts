/** Finds out whether a check's score varies from one run to the next, and by how much. */
import { digest } from "../../git/digest.ts";
import type { Noise } from "../../journal/judge-state.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import type { JudgeContext } from "../context.ts";
import { deviation, mean } from "./statistics.ts";

/** How many runs have to agree for a score to count as steady: at first, and on a result. */
const STEADY_RUNS = { first: 5, later: 3 };
const NOISY_RUNS = 10;
/** A slow check is run only this often, once so many milliseconds have gone by. */
const SLOW = { runs: 3, milliseconds: 60_000 };
const TREES_KEPT = 5;

/** A rubric costs money to run again, and a duel compares two snapshots by itself. */
export function isMeasurable({ score, rubric, against }: Check): boolean {
  return score !== undefined && rubric === undefined && against === undefined;
}

/** Many units may have the same check under their own names. */
export function keyOfScore({ run, name, pattern, report, hidden }: Check): string {
  return digest([run ?? name, pattern, report, hidden]);
}

/** The standard deviation of one run, if the score is known to vary. */
export function knownNoise(context: JudgeContext, check: Check): number | undefined {
  return (isMeasurable(check) && context.find("noise", keyOfScore(check))?.noise.deviation) || undefined;
}

/** The noise to expect of this score. A timing that has become far shorter than the start's also varies far less. */
export function noiseAt(context: JudgeContext, check: Check, score: number): number {
  const { mean: first = 0, deviation: noise = 0 } = context.find("noise", keyOfScore(check))?.noise ?? {};
  return score > 0 && score < first ? (noise * score) / first : noise;
}

/**
 * The known noise, after finding out if that has not been done. `score` is what the snapshot has just been given. A coarse
 * clock may seem steady by chance, so with `doubtSteady` a snapshot that has been run only once is run again.
 */
export async function learnNoise(
  context: JudgeContext,
  check: Check,
  { snapshot, score, doubtSteady }: { snapshot: Snapshot; score: number; doubtSteady: boolean },
): Promise<number | undefined> {
  const key = keyOfScore(check);
  const known = context.find("noise", key)?.noise;
  const isSettled = known && (known.deviation > 0 || !doubtSteady || known.steadyOn.includes(snapshot.tree));
  if (isSettled || context.isOutsideWorkflow) return knownNoise(context, check);

  const scores = [score];
  let [runs, elapsed] = [0, 0];
  const wanted = (): number =>
    elapsed > SLOW.milliseconds || context.isOutOfTime()
      ? SLOW.runs
      : deviation(scores) > 0
        ? NOISY_RUNS
        : STEADY_RUNS[known ? "later" : "first"];
  await context.results.sampling(check, [snapshot], check.exclusive ?? false, async (sample) => {
    while (runs + 1 < wanted()) {
      const { score: next, milliseconds } = await sample(snapshot);
      [runs, elapsed] = [runs + 1, elapsed + milliseconds];
      if (next !== undefined) scores.push(next);
    }
  });
  const noise: Noise = {
    ...{ mean: mean(scores), deviation: deviation(scores), runs: scores.length, milliseconds: elapsed / runs },
    steadyOn: [...(known?.steadyOn ?? []), snapshot.tree].slice(-TREES_KEPT),
  };
  context.emit({ type: "noise", key, check: check.name, noise, again: known && noise.deviation === 0 });
  return noise.deviation || undefined;
}

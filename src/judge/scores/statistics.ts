/**
 * Confidence sequences: intervals that hold however often they are looked at, so sampling may stop as soon as one
 * leaves out zero. Each of the two methods errs at most once in 200 times, and the narrower interval is taken.
 */
import type { Estimate } from "../../sdk/scores.ts";

const ERROR_RATE = 0.005;
/** The precision of the prior on the effect's size. A small one lets a large effect show within four or five samples. */
const PRIOR = 0.1;
/** A normal value lies within so many standard deviations of its mean, 99 times in 100. */
const SPREAD = 2.58;

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const [low = 0, high = 0] = [sorted[Math.ceil(sorted.length / 2) - 1], sorted[Math.floor(sorted.length / 2)]];
  return low === high ? low : (low + high) / 2;
}

export function deviation(values: number[]): number {
  // The mean of equal floats may differ from them in its last digit.
  if (new Set(values).size < 2) return 0;
  const centre = mean(values);
  return Math.sqrt(values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (values.length - 1));
}

/** The centre of these samples. A few wild ones widen the mean's interval, and the median's is then the narrower. */
export function sequentialEstimate(values: number[]): Estimate {
  const width = ({ interval }: Estimate): number => (interval ? interval[1] - interval[0] : Number.MAX_VALUE);
  const [ofMean, ofMedian] = [byTTest(values), bySignTest(values)];
  return width(ofMedian) < width(ofMean) ? ofMedian : ofMean;
}

/** An ordinary interval around the centre of so many runs. It is for showing a score, and nothing is decided by it. */
export function plainEstimate(value: number, noise: number, runs: number): Estimate {
  const half = (SPREAD * noise) / Math.sqrt(runs);
  return { value, interval: [value - half, value + half] };
}

/** Drops the digits that the noise makes meaningless, and keeps at least three. */
export function rounded({ value, interval }: Estimate, noise: number): Estimate {
  const magnitude = (one: number): number => Math.floor(Math.log10(Math.abs(one) || noise));
  const round = (one: number): number =>
    Number(one.toPrecision(Math.min(15, Math.max(3, magnitude(one) - magnitude(noise) + 2))));
  return { value: round(value), interval: interval && [round(interval[0]), round(interval[1])] };
}

/** The sequential t-test with a normal mixture, of Lai (1976) as given by Wang and Ramdas (2023). */
function byTTest(values: number[]): Estimate {
  const [count, value] = [values.length, mean(values)];
  const weight = count + PRIOR;
  const bound = ((ERROR_RATE ** 2 * PRIOR) / weight) ** (1 / count);
  if (bound * weight <= PRIOR) return { value };
  const variance = (deviation(values) ** 2 * (count - 1)) / count;
  const half = Math.sqrt((weight * (1 - bound) * variance) / (bound * weight - PRIOR));
  return { value, interval: [value - half, value + half] };
}

/** The sequential sign test with a uniform mixture, of Robbins (1970). It assumes nothing about the noise's shape. */
function bySignTest(values: number[]): Estimate {
  const [count, sorted] = [values.length, values.toSorted((a, b) => a - b)];
  let interval: Estimate["interval"];
  // `evidence` is that against a median which has only `below` of the samples on one side of it.
  for (let below = 0, evidence = 2 ** count / (count + 1); evidence >= 1 / ERROR_RATE; below++) {
    interval = [sorted[below] as number, sorted[count - 1 - below] as number];
    evidence *= (below + 1) / (count - below);
  }
  return { value: median(values), interval };
}

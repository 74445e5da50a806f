/** What a run says of a score's noise as soon as it knows it, and of what measuring it will cost. */
import type { Noise } from "../../journal/judge-state.ts";
import { ROUNDS } from "../../judge/scores/rounds.ts";
import { formatDuration } from "../../sdk/duration.ts";

/** A check that takes this many milliseconds makes comparisons long enough to warn of. */
const SLOW = 10_000;

/** `budget` is the time for one comparison. */
export function describeNoise(check: string, { mean, deviation, runs, milliseconds }: Noise, budget: number): string {
  if (deviation === 0) return `${check} scored the same in ${runs} runs, so each lap measures it once`;
  const share = mean === 0 ? "" : ` (${Number(((100 * deviation) / Math.abs(mean)).toPrecision(2))}%)`;
  const varies = `${check} is noisy: ${runs} runs have a standard deviation of ${Number(deviation.toPrecision(2))}${share}`;
  if (milliseconds < SLOW) return `${varies}. A gain counts only if it stands out from that noise`;
  const length = (rounds: number, atLeast: number): string =>
    formatDuration(2 * milliseconds * Math.max(atLeast, Math.min(rounds, Math.ceil(budget / (2 * milliseconds)))));
  const [least, most] = [length(ROUNDS.fewestFinal, ROUNDS.fewest), length(ROUNDS.most, ROUNDS.pastTheTime)];
  return `${varies}. A run takes ${formatDuration(milliseconds)}, so confirming a gain will take ${least} to ${most}. limits.measuring bounds that`;
}

/** What is known of a score that varies from one run of its check to the next, and how that is put in words. */

/** The true value lies in `interval`, 99 times in 100. It is absent for an exact value, or after too few runs. */
export interface Estimate {
  value: number;
  interval?: [low: number, high: number];
}

/** A snapshot's score beside another's, or beside a target. */
export interface Measurement {
  /** `same` is a difference that cannot be told from noise. */
  outcome: "better" | "worse" | "same";
  score: Estimate;
  other: number;
  /** The score less the other. */
  change: Estimate;
  /** How many times the check was run for this. */
  runs: number;
  /** Why one of those runs gave no score, which makes it `worse`. */
  failure?: string;
}

/** `41.2`, or `41.2 (40.1 to 42.3)`. */
export function describeEstimate({ value, interval }: Estimate): string {
  return interval ? `${value} (${interval[0]} to ${interval[1]})` : `${value}`;
}

/** `87.1 beside 100.2: -13.1% (-15.2% to -10.9%), in 20 runs`. */
export function describeMeasurement({ score, other, change, runs }: Measurement): string {
  const signed = (amount: number): string => {
    // A score that stays positive cannot have fallen by more than all of it.
    const fall = other > 0 && score.value >= 0 ? Math.max(amount, -other) : amount;
    const shown = Number((other === 0 ? amount : (fall / Math.abs(other)) * 100).toPrecision(3));
    return `${shown > 0 ? "+" : ""}${shown}${other === 0 ? "" : "%"}`;
  };
  const range = change.interval ? ` (${change.interval.map(signed).join(" to ")})` : "";
  return `${score.value} beside ${other}: ${signed(change.value)}${range}${runs > 0 ? `, in ${runs} runs` : ""}`;
}

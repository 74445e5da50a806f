/** How long a comparison of a noisy score goes on, in rounds. A round is one run of either side. */
export const ROUNDS = {
  /** Fewer give no interval. */
  fewest: 4,
  /** A lead is followed this far even when the time is up, or no gain could ever show on a slow check. */
  pastTheTime: 6,
  /** A final interval is reported, so it is worth narrowing. */
  fewestFinal: 10,
  most: 50,
};

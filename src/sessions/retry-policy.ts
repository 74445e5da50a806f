import type { Streak } from "../journal/events.ts";
import { formatDuration } from "../sdk/duration.ts";
import type { Fault } from "../sdk/usage.ts";
import { oneLine } from "../sdk/words.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
/** No provider's quota takes longer than a week to reset. */
const LONGEST_WAIT = 8 * 24 * 60 * MINUTE;
const MOST_RATE_LIMITS = 60;
const MOST_UNKNOWNS = 3;

/** When to try again after a fault, or why not to. `outage` is how long a provider may be down. */
export function retryPolicy(
  fault: Fault,
  streak: Streak,
  outage: number,
  now: number,
): { until: number } | { problem: string; fix?: string } {
  const said = oneLine(fault.message, 600);
  const backOff = (first: number, longest: number): number => now + Math.min(first * 2 ** (streak.count - 1), longest);
  switch (fault.kind) {
    case "blocked":
      return { problem: said, fix: fault.fix };
    case "unknown":
      if (streak.count < MOST_UNKNOWNS) return { until: backOff(SECOND / 2, MINUTE) };
      return { problem: `the agent failed at once, ${streak.count} times in a row: ${said}`, fix: fault.fix };
    case "outage":
      if (now - streak.since < outage) return { until: Math.min(backOff(SECOND, MINUTE), streak.since + outage) };
      return {
        problem: `the provider has been down for ${formatDuration(now - streak.since)}: ${said}`,
        fix: "Resume when it is back; limits.outage sets how long pawl waits.",
      };
    case "rate_limit": {
      const until =
        fault.resetsAt === undefined
          ? backOff(5 * SECOND, 15 * MINUTE)
          : Math.max(fault.resetsAt, backOff(SECOND / 4, MINUTE));
      if (until - now > LONGEST_WAIT)
        return {
          problem: `the limit does not reset for ${formatDuration(until - now)}: ${said}`,
          fix: "Resume with another --agent.",
        };
      return streak.count < MOST_RATE_LIMITS
        ? { until }
        : { problem: `rate-limited ${streak.count} times in a row: ${said}` };
    }
  }
}

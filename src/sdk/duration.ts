import type { Duration } from "./limits.ts";

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/g;

/** A longer delay overflows Node's timers and fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** `NaN` when the text is not a duration. */
export function milliseconds(text: Duration): number {
  const parts = [...text.trim().matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== text.trim()) return Number.NaN;
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
}

/** The two largest units: `5m41s`, `8h`, `0.4s`. */
export function formatDuration(ms: number): Duration {
  if (ms < 9950) return `${Math.round(ms / 100) / 10}s`;
  const seconds = Math.round(ms / 1000);
  const pair = (big: number, bigUnit: string, small: number, smallUnit: string): string =>
    `${big}${bigUnit}${small > 0 ? `${small}${smallUnit}` : ""}`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(Math.floor(seconds / 60), "m", seconds % 60, "s");
  return pair(Math.floor(seconds / 3600), "h", Math.floor(seconds / 60) % 60, "m");
}

import { formatDuration, milliseconds } from "./duration.ts";
import type { Limits, LimitWithFlag } from "./limits.ts";
import { flagOf, LIMITS } from "./limits.ts";
import { dollars } from "./words.ts";

/** What a run, a role, a child or a session has used. `time` is in milliseconds. */
export interface Spend {
  sessions: number;
  tokens: number;
  cacheReads: number;
  dollars: number;
  toolCalls: number;
  time: number;
}

export const NOTHING: Spend = { sessions: 0, tokens: 0, cacheReads: 0, dollars: 0, toolCalls: 0, time: 0 };

export function add(spend: Spend, more: Partial<Spend>): Spend {
  const sum = { ...spend };
  for (const meter of Object.keys(NOTHING) as (keyof Spend)[]) sum[meter] += more[meter] ?? 0;
  // Sums of cents drift, and ten sessions at $0.10 must reach a limit of $1.
  sum.dollars = Math.round(sum.dollars * 1e9) / 1e9;
  return sum;
}

/** A limit as a number: milliseconds for a duration, `Infinity` when it is lifted or unset. */
export function limitOf(limits: Limits, name: Exclude<keyof Limits, "changeSize">): number {
  const limit = limits[name];
  if (limit === undefined || limit === "none") return Number.POSITIVE_INFINITY;
  return typeof limit === "string" ? milliseconds(limit) : limit;
}

export interface Reached {
  meter: LimitWithFlag;
  limit: number;
  used: number;
}

const INTERRUPTING = ["dollars", "tokens", "toolCalls", "time"] as const;

/** The limit that interrupts a running session. `sessions` is not one: the last one allowed may finish. */
export function interrupts(spend: Spend, limits: Limits): Reached | undefined {
  const meter = INTERRUPTING.find((name) => spend[name] >= limitOf(limits, name));
  return meter && { meter, limit: limitOf(limits, meter), used: spend[meter] };
}

/** The limit that keeps a new session from starting. */
export function exhausted(spend: Spend, limits: Limits): Reached | undefined {
  const limit = limitOf(limits, "sessions");
  return (
    interrupts(spend, limits) ??
    (spend.sessions >= limit ? { meter: "sessions", limit, used: spend.sessions } : undefined)
  );
}

/** An amount in a limit's own unit: `$1.50`, `5m41s`, or a count as `formatCount` writes it. */
export function formatAmount(
  name: LimitWithFlag,
  amount: number,
  formatCount: (count: number) => string = String,
): string {
  const { takes } = LIMITS[name];
  return takes === "dollars" ? dollars(amount) : takes === "duration" ? formatDuration(amount) : formatCount(amount);
}

/** `the limit on laps was reached: 30 of 30`. */
export function describeReached({ meter, limit, used }: Reached): string {
  return `the limit on ${meter} was reached: ${formatAmount(meter, used)} of ${formatAmount(meter, limit)}`;
}

/** Twice a limit, written as its flag takes it. */
export function raisedLimit({ meter, limit, used }: Reached): string {
  const raised = 2 * Math.max(limit, used) || 1;
  return LIMITS[meter].takes === "duration" ? formatDuration(Math.max(raised, 60_000)) : `${Math.ceil(raised)}`;
}

/** The flag of `pawl resume` that doubles a limit. */
export function raiseFlag(reached: Reached): string {
  return `${flagOf(reached.meter)} ${raisedLimit(reached)}`;
}

import { amount } from "./json.ts";
import type { Tokens } from "./report.ts";

type Counts = Partial<Record<keyof Tokens, unknown>>;

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheReads: 0, cacheWrites: 0 };

/** From counts in which `input` leaves out the cache. */
export function tokensApart(counts: Counts): Tokens {
  const whole = (value: unknown): number => Math.ceil(amount(value));
  return {
    input: whole(counts.input),
    output: whole(counts.output),
    cacheReads: whole(counts.cacheReads),
    cacheWrites: whole(counts.cacheWrites),
  };
}

/** From counts in which `input` includes the cache. */
export function tokensWithin(counts: Counts): Tokens {
  const tokens = tokensApart(counts);
  return { ...tokens, input: Math.max(0, tokens.input - tokens.cacheReads - tokens.cacheWrites) };
}

export function combine(a: Tokens, b: Tokens, by: (a: number, b: number) => number): Tokens {
  return {
    input: by(a.input, b.input),
    output: by(a.output, b.output),
    cacheReads: by(a.cacheReads, b.cacheReads),
    cacheWrites: by(a.cacheWrites, b.cacheWrites),
  };
}

export function plus(a: Tokens, b: Tokens): Tokens {
  return combine(a, b, (x, y) => x + y);
}

/** What `a` has beyond `b`. */
export function beyond(a: Tokens, b: Tokens): Tokens {
  return combine(a, b, (x, y) => Math.max(0, x - y));
}

export function isEmpty(tokens: Tokens): boolean {
  return Object.values(tokens).every((count) => count === 0);
}

import * as z from "zod";
import { duration, either, fields, size } from "./forms.ts";

export function limit<Value>(schema: z.ZodType<Value>): z.ZodOptional<z.ZodType<Value | "none">> {
  return either((value) => value === "none", z.literal("none"), schema).optional();
}

/** A flag's value is always text, and people write `$5` and `1_000_000`. */
function numeric(value: unknown): unknown {
  return typeof value === "string" && /^\$?-?[\d_]*\.?\d+(e\d+)?$/.test(value)
    ? Number(value.replace(/[$_]/g, ""))
    : value;
}

export function whole(least: number): z.ZodType<number> {
  const error = `must be a whole number, ${least} or more, or none`;
  return z.preprocess(numeric, z.int({ error }).min(least, error));
}

const DOLLARS = "must be a number of dollars, 0 or more, or none";
const dollars = z.preprocess(numeric, z.number({ error: DOLLARS }).min(0, DOLLARS));

const spendLimits = {
  sessions: limit(whole(0)),
  tokens: limit(whole(0)),
  dollars: limit(dollars),
  toolCalls: limit(whole(0)),
  time: limit(duration),
  sessionTime: limit(duration),
  sessionTokens: limit(whole(1)),
  sessionDollars: limit(dollars),
  sessionToolCalls: limit(whole(1)),
  silence: limit(duration),
};

export const spendLimitsSpec = fields(spendLimits);

export const limitsSpec = fields({
  laps: limit(whole(0)),
  ...spendLimits,
  stall: limit(whole(1)),
  plateau: limit(whole(1)),
  reviews: limit(whole(0)),
  outage: limit(duration),
  changeSize: limit(size),
  changeFiles: limit(whole(1)),
});

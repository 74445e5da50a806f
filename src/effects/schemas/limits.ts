import * as z from "zod";
import { LIMITS, type LimitDefinition, type Limits, SPEND_LIMITS, type SpendLimits } from "../../sdk/limits.ts";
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

const AMOUNTS = { count: whole(0), positive: whole(1), dollars, duration, size };

function schemaOf(table: Record<string, LimitDefinition>): z.ZodType {
  const described = Object.entries(table).map(([name, { takes, meaning, default: usual }]) => [
    name,
    limit<unknown>(AMOUNTS[takes]).describe(usual === undefined ? `${meaning}.` : `${meaning}. Default: ${usual}.`),
  ]);
  return fields(Object.fromEntries(described));
}

export const spendLimitsSpec = schemaOf(SPEND_LIMITS) as z.ZodType<SpendLimits>;
export const limitsSpec = schemaOf(LIMITS) as z.ZodType<Limits>;

import type { Context } from "hono";
import type { z } from "zod";
import { refusal } from "./guard.ts";
import type { Watched } from "./watched.ts";

/** What the routes under `/api/runs/:run` are given. */
export interface OfRun {
  Variables: { watched: Watched };
}

export function queryOf<Shape extends z.ZodType>(context: Context, shape: Shape): z.output<Shape> {
  return accepted(shape, context.req.query());
}

export async function bodyOf<Shape extends z.ZodType>(context: Context, shape: Shape): Promise<z.output<Shape>> {
  const text = await context.req.text();
  let given: unknown;
  try {
    given = JSON.parse(text || "{}");
  } catch {
    throw refusal(400, "the body must be JSON.");
  }
  return accepted(shape, given);
}

function accepted<Shape extends z.ZodType>(shape: Shape, given: unknown): z.output<Shape> {
  const { data, error } = shape.safeParse(given);
  if (!error) return data;
  throw refusal(400, error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; "));
}

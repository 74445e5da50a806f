/** What a splitter may reply. It has no key that could loosen the user's checks, protection or sandbox. */
import * as z from "zod/mini";
import type { StandardSchema } from "../../sdk/index.ts";
import { problemInPlan } from "./jobs.ts";
import { type Planned, planned } from "./unit.ts";

const MOST_UNITS = 200;
const HOW_MANY = `must list from 1 to ${MOST_UNITS} units`;

const text = z.string("must be text").check(z.refine((given) => /^[^\0]*\S[^\0]*$/.test(given), "must not be empty"));
const texts = z.array(text, "must be a list of text");

function only<Shape extends z.core.$ZodLooseShape>(what: string, shape: Shape): z.ZodMiniObject<Shape, z.core.$strict> {
  const has = `${what} has only ${Object.keys(shape).join(", ")}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? `${has}, and not "${issue.keys[0]}"` : has),
  });
}

const unitSchema = only("a unit", {
  id: text,
  goal: text,
  scope: z.optional(texts.check(z.describe("globs"))),
  needs: z.optional(
    z
      .union([z.record(text, text), texts], "must map ids to text")
      .check(z.describe("the id of each unit that has to land first, and what it passes on")),
  ),
  checks: z.optional(texts.check(z.describe("shell commands"))),
});
const unitsSchema = z.array(unitSchema, HOW_MANY).check(z.minLength(1, HOW_MANY), z.maxLength(MOST_UNITS, HOW_MANY));
const replySchema = only("a plan", { units: unitsSchema });

/** Each id gets the `prefix`, and may not be one that is `taken`. */
export function planSchema(prefix: string, taken: string[]): StandardSchema<Planned[]> {
  const { jsonSchema } = z.toJSONSchema(replySchema)["~standard"];
  const validate: StandardSchema<Planned[]>["~standard"]["validate"] = (value) => {
    const { data, error } = replySchema.safeParse(Array.isArray(value) ? { units: value } : value);
    if (error) return error;
    const units = data.units.map((unit) => plannedFrom(unit, prefix));
    const clash = units.find(({ id }) => taken.includes(id));
    const message = clash ? `the id "${clash.id}" is taken` : problemInPlan(units)?.message;
    return message === undefined ? { value: units } : { issues: [{ message }] };
  };
  return { "~standard": { validate, jsonSchema } };
}

function plannedFrom(
  { id, goal, scope, needs = {}, checks = [] }: z.output<typeof unitSchema>,
  prefix: string,
): Planned {
  const passes = Array.isArray(needs) ? needs.map((need) => [need, "its work"] as const) : Object.entries(needs);
  return planned(prefix + id, {
    goal,
    scope: scope?.length ? scope : undefined,
    needs: Object.fromEntries(passes.map(([need, what]) => [prefix + need, what])),
    checks: checks.map((run, index) => ({ name: index === 0 ? "own" : `own${index + 1}`, run })),
  });
}

import * as z from "zod";
import { checkCommand, unnamedCheckSpec } from "../effects/schemas/check.ts";
import { duration, either, fields, flag, isText, list, name, oneOf, text } from "../effects/schemas/forms.ts";
import { roleFields } from "../effects/schemas/role.ts";
import type { Check } from "../sdk/nouns.ts";
import { PROOFS } from "../sdk/proof.ts";
import type { Unit } from "../workflows/units/unit.ts";

/** Commands with no names are called check, check2 and so on. */
export function namedChecks(commands: string[]): Check[] {
  return commands.map((run, index) => ({ name: index === 0 ? "check" : `check${index + 1}`, run }));
}

const isList = (value: unknown): boolean => typeof value !== "object" || Array.isArray(value);
const command = checkCommand.transform((run) => ({ run }));

export const checksSpec: z.ZodType<Check[]> = either(
  isList,
  list(checkCommand).transform(namedChecks),
  z
    .record(
      name,
      either((value) => typeof value !== "object", command, unnamedCheckSpec),
      { error: "must map names to commands" },
    )
    .transform((checks) => Object.entries(checks).map(([name, check]) => ({ name, ...check }))),
);

/** One unit for each file of a glob, or each line that a command prints. */
export type Each = string | { command: string };
export type GivenUnit = Omit<Unit, "checks"> & { checks?: Check[]; each?: Each };

/** Replaces each of a unit's needs by some ids, or by none. Each of them passes on what that need did. */
export function replaceNeeds<Given extends Unit>(unit: Given, idsOf: (need: string) => string[]): Given {
  const { needs = [] } = unit;
  if (Array.isArray(needs)) return { ...unit, needs: needs.flatMap(idsOf) };
  const passing = Object.entries(needs).flatMap(([need, what]) => idsOf(need).map((one) => [one, what]));
  return { ...unit, needs: Object.fromEntries(passing) };
}

const id = z.coerce.string();
const lift = text.regex(/^!/, 'can only lift protection here, as in "!test/old.test.js"');

const unitSpec: z.ZodType<GivenUnit> = either(
  isText,
  text.transform((goal) => ({ goal })),
  fields({
    goal: text.optional().describe("What an agent is to do for it."),
    run: text.optional().describe("In place of a goal: a command that does it, with no model."),
    needs: either(isList, list(id), z.record(z.string(), text))
      .optional()
      .describe("Units that have to land first, or a mapping from each to what it passes on."),
    scope: list(text).optional().describe("A change outside it fails the attempt."),
    checks: checksSpec.optional().describe("Its own checks, written like `checks`."),
    requires: z
      .record(name, text, { error: "must map names to commands" })
      .optional()
      .describe("Probes, by name: exit 0 is resolved, 75 pending, anything else missing."),
    ask: text.optional().describe("A question for a person, whose answer goes into its briefs."),
    unprotect: list(text).optional().describe("Protection that is lifted for this unit alone."),
    protect: list(lift).optional().describe("The same, written as `!path`."),
    red: flag.optional().describe("It has to bring tests that fail."),
    group: id.optional().describe("Units of one group run in order, and land together."),
    proof: oneOf(PROOFS)
      .optional()
      .describe(
        "What has to show that it is done. By default its own checks; with none, `tests` for a task and `none` for any other unit.",
      ),
    each: either(isText, text, fields({ command: text.describe("Makes one for each line that this prints.") }))
      .optional()
      .describe("Makes one unit for each file of this glob. `{}` is the item."),
  }).transform(({ protect, unprotect, ...unit }) => ({
    ...unit,
    unprotect: protect ? [...(unprotect ?? []), ...protect.map((pattern) => pattern.slice(1))] : unprotect,
  })),
);

const COUNT = "must be a whole number from 1 to 1000";
export const countSpec = z.coerce.number({ error: COUNT }).int(COUNT).min(1, COUNT).max(1000, COUNT);

const { review: _, ...readerFields } = roleFields;
const reader = either(
  isText,
  text.transform((brief) => ({ brief })),
  fields(readerFields),
);
const isFlag = (value: unknown): boolean => typeof value === "boolean";

/** The keys of pawl.yaml that make a run of units. */
export const unitsFields = {
  units: z
    .record(z.string(), unitSpec, { error: "must map ids to units" })
    .optional()
    .describe("Pieces of a larger job, by id, each with its own loop."),
  tasks: either(
    isText,
    text,
    fields({ github: text.describe("A label of open issues.") }).transform(({ github }) => `github:${github}`),
  )
    .optional()
    .describe("A task file, or `github:LABEL`. Each task is a unit."),
  split: either(
    isFlag,
    z.boolean().transform((on) => (on ? {} : undefined)),
    reader,
  )
    .optional()
    .describe("A model plans the units. It takes a role's keys."),
  learn: either(isFlag, z.boolean(), reader)
    .optional()
    .describe("A model distils constraints from units that landed. It takes a role's keys."),
  parallel: countSpec
    .optional()
    .describe(
      "How many units are at work at once: 4 by default, or 1 with `tasks`. In a loop, how many candidates for a score: 1.",
    ),
  attempts: countSpec.optional().describe("Laps for each unit; 3 by default."),
  poll: duration.optional().describe("How often a pending probe is asked again; 10s by default."),
};

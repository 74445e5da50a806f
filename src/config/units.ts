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

const id = z.coerce.string();
const lift = text.regex(/^!/, 'can only lift protection here, as in "!test/old.test.js"');

const unitSpec: z.ZodType<GivenUnit> = either(
  isText,
  text.transform((goal) => ({ goal })),
  fields({
    goal: text.optional(),
    run: text.optional(),
    needs: either(isList, list(id), z.record(z.string(), text)).optional(),
    scope: list(text).optional(),
    checks: checksSpec.optional(),
    requires: z.record(name, text, { error: "must map names to commands" }).optional(),
    ask: text.optional(),
    unprotect: list(text).optional(),
    protect: list(lift).optional(),
    red: flag.optional(),
    group: id.optional(),
    proof: oneOf(PROOFS).optional(),
    each: either(isText, text, fields({ command: text })).optional(),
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
  units: z.record(z.string(), unitSpec, { error: "must map ids to units" }).optional(),
  tasks: either(
    isText,
    text,
    fields({ github: text }).transform(({ github }) => `github:${github}`),
  ).optional(),
  split: either(
    isFlag,
    z.boolean().transform((on) => (on ? {} : undefined)),
    reader,
  ).optional(),
  learn: either(isFlag, z.boolean(), reader).optional(),
  parallel: countSpec.optional(),
  attempts: countSpec.optional(),
  poll: duration.optional(),
};

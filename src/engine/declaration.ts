import type { z } from "zod";
import { accepted } from "../effects/mistakes.ts";
import { checkSpec } from "../effects/specs/check.ts";
import { roleSpec } from "../effects/specs/role.ts";
import { settingsSpec } from "../effects/specs/settings.ts";
import type { Declaration, Defined } from "../workflow/protocol.ts";
import type { Bundle } from "./bundle.ts";
import { claimRejections } from "./local/rejections.ts";
import { Realm } from "./realm.ts";
import { UsageError } from "./usage-error.ts";

/** Loads a workflow without running it, and validates what it declares. `file` is named when no line is known. */
export function declarationOf(bundle: Bundle, args: unknown, seed: number, file: string): Declaration {
  const realm = new Realm(bundle);
  try {
    const { program, owns } = realm.load({ time: Date.now(), random: seed }, () => {});
    // A rejection that the file drops as it loads comes again in the run, which reports it.
    setImmediate(claimRejections((_, promise) => owns(promise)));
    const declared = JSON.parse(program.declare(JSON.stringify(args ?? null))) as Declaration;
    const valid = <Value>(kind: Defined, spec: z.ZodType<Value>, value: Value, name?: string): Value => {
      try {
        return accepted(kind === "settings" ? "in the workflow's settings" : `in the ${kind} "${name}"`, spec, value);
      } catch (error) {
        throw Object.assign(error as Error, { stack: program.traceOf(kind, name)?.stack });
      }
    };
    return {
      ...declared,
      settings: valid("settings", settingsSpec, declared.settings),
      checks: declared.checks.map((check) => valid("check", checkSpec, check, check?.name)),
      roles: declared.roles.map((role) => valid("role", roleSpec, role, role?.name)),
    };
  } catch (error) {
    const { message, at = file } = realm.explain(error);
    throw new UsageError(`${at}  ${message}`);
  }
}

import { setImmediate as settle } from "node:timers/promises";
import type { z } from "zod";
import { checkSpec } from "../effects/schemas/check.ts";
import { validated } from "../effects/schemas/mistakes.ts";
import { roleSpec } from "../effects/schemas/role.ts";
import { settingsSpec } from "../effects/schemas/settings.ts";
import type { Bundle } from "../engine/bundle.ts";
import { claimRejections } from "../engine/local/rejections.ts";
import { WorkflowContext } from "../engine/workflow-context.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Declaration, Defined } from "../sdk/protocol.ts";

/** Loads a workflow without running it, and validates what it declares. `file` is named when no line is known. */
export async function declarationOf(bundle: Bundle, args: unknown, seed: number, file: string): Promise<Declaration> {
  const workflowContext = new WorkflowContext(bundle);
  try {
    const { program, owns } = workflowContext.load({ time: Date.now(), random: seed }, () => {});
    // A promise that the file rejects as it loads is ignored here. The run loads the file again, and reports it.
    setImmediate(claimRejections((_, promise) => owns(promise)));
    const declared = JSON.parse(await program.declare(JSON.stringify(args ?? null), settle)) as Declaration;
    const valid = <Value>(kind: Defined, spec: z.ZodType<Value>, value: Value, name?: string): Value => {
      try {
        return validated(kind === "settings" ? "in the workflow's settings" : `in the ${kind} "${name}"`, spec, value);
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
    const { message, at } = workflowContext.explain(error);
    throw new UsageError(`${at ?? file}  ${message}`, { located: at !== undefined });
  }
}

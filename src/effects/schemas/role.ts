import * as z from "zod";
import { agentNames } from "../../agents/installed.ts";
import type { Role } from "../../sdk/nouns.ts";
import type { Agent } from "../../sdk/settings.ts";
import { either, fields, flag, isText, list, name, text } from "./forms.ts";
import { spendLimitsSpec } from "./limits.ts";

const agentName = z.enum(agentNames, {
  error: `must be one of: ${agentNames.join(", ")}. For any other program, use { command: ... } or --agent-command`,
});

export const agentSpec: z.ZodType<string | Agent> = z.lazy(() =>
  either(
    isText,
    agentName,
    fields({
      name: agentName.optional(),
      command: text.optional(),
      acp: text.optional(),
      model: text.optional(),
      effort: text.optional(),
      args: list(z.coerce.string()).optional(),
      fallback: list(agentSpec).optional(),
    }).refine(
      (agent) => [agent.name, agent.command, agent.acp].filter(Boolean).length <= 1,
      "takes only one of name, command and acp",
    ),
  ),
);

export const helperFields = {
  agent: agentSpec.optional(),
  model: text.optional(),
  effort: text.optional(),
  limits: spendLimitsSpec.optional(),
};

export const roleFields = {
  brief: text.optional(),
  briefFile: text.optional(),
  skills: list(name).optional(),
  ...helperFields,
  review: flag.optional(),
};

export const roleSpec: z.ZodType<Role> = fields({ name, ...roleFields });

import type { Policy, Problem, Sandbox } from "../sandbox/sandbox.ts";
import type { Agent } from "../sdk/settings.ts";
import type { Billing } from "../sdk/usage.ts";
import type { Account } from "./adapter.ts";
import { adapters } from "./adapters.ts";
import { type Surroundings, userOf } from "./home/user.ts";
import { locateAcp, locateCli, locateProgram } from "./locate.ts";
import { installedProgram } from "./program.ts";
import { isFree, type Key, secretNames } from "./providers.ts";
import { askVersion } from "./version.ts";

export const agentNames: string[] = adapters.map(({ name }) => name);

/** Globs of the settings, hooks, plugins and MCP servers that some agent loads from a tree. */
export const agentFiles: string[] = [...new Set(adapters.flatMap(({ inTree }) => inTree.settings))];

/** Globs of the instructions, rules, skills and variables in a tree that reach some agent's prompt. */
export const instructionFiles: string[] = [...new Set(adapters.flatMap(({ inTree }) => inTree.instructions))];

export function firstInstalled(env: NodeJS.ProcessEnv): string | undefined {
  return agentNames.find((name) => installedProgram(name, env));
}

/** What would run and who would pay, or why nothing can. Starts nothing. */
export function inspectAgent(
  agent: Agent,
  env: NodeJS.ProcessEnv,
  project?: string[],
): { label: string; billing: Billing } | Problem {
  if (agent.command !== undefined) return { label: agent.command, billing: "self-reported" };
  const around = { env, project };
  const found = agent.acp === undefined ? locateCli(agent.name ?? "", agent, around) : locateAcp(agent, around);
  if ("problem" in found) return found;
  const name = agent.acp ?? agent.name ?? "";
  const label = agent.model ? `${name} (${agent.model})` : name;
  if ("access" in found) return { label, billing: billingOf(found.access) };
  return { label, billing: found.keys.length > 0 ? "key" : "self-reported" };
}

/** Why pawl will not use the provider that an installed CLI is set to. */
export function providerProblem(agent: Agent, around: Surroundings): Problem | undefined {
  const found = locateProgram(agent.name ?? agent.acp?.trim().split(/\s+/)[0] ?? "", around.env);
  if (agent.command !== undefined || "problem" in found) return undefined;
  const access = found.adapter.access(userOf(found.adapter, agent, around));
  return access && "problem" in access ? access : undefined;
}

function billingOf(access: Key | Account): Billing {
  if (access.billing !== "key") return access.billing;
  return access.cloud ? "cloud" : isFree(access) ? "local" : "key";
}

export async function agentVersion(
  name: string,
  env: NodeJS.ProcessEnv,
  sandbox: Sandbox,
  policy: Policy,
): Promise<string | Problem> {
  const found = locateProgram(name, env);
  return "problem" in found ? found : askVersion(found, sandbox, policy);
}

/** The user's environment, for their own commands, less what would pay for a model. */
export function withoutKeys(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined || secretNames.includes(name) ? [] : [[name, value]],
    ),
  );
}

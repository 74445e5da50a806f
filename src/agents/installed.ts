import type { Policy, Problem, Sandbox } from "../sandbox/sandbox.ts";
import type { Agent } from "../workflow/settings.ts";
import type { Billing } from "../workflow/usage.ts";

export { secretNames } from "./providers.ts";

export const agentNames: string[] = [];
export const agentFiles: string[] = [];
export const instructionFiles: string[] = [];

export function firstInstalled(_env: NodeJS.ProcessEnv): string | undefined {
  return agentNames[0];
}

export function inspectAgent(agent: Agent, _env: NodeJS.ProcessEnv): { label: string; billing: Billing } | Problem {
  return agent.command === undefined ? unknown(agent.name) : { label: agent.command, billing: "self-reported" };
}

export async function agentVersion(
  name: string,
  _env: NodeJS.ProcessEnv,
  _sandbox: Sandbox,
  _policy: Policy,
): Promise<string | Problem> {
  return unknown(name);
}

function unknown(name: string | undefined): Problem {
  return { problem: `pawl has no adapter for "${name}"`, fix: "Use --agent-command." };
}

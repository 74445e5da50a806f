import { agentNames, inspectAgent } from "../agents/installed.ts";
import type { Role } from "../sdk/nouns.ts";
import type { Agent, Settings } from "../sdk/settings.ts";

export function inFull(agent: string | Agent | undefined): Agent {
  return typeof agent === "string" ? { name: agent } : (agent ?? {});
}

export function isNamed({ name, command, acp }: Agent): boolean {
  return (name ?? command ?? acp) !== undefined;
}

/** Who does a role's work: its own agent or the run's, with its model, and then each fallback. */
export function agentsFor(
  { agent, model, effort }: Pick<Role, "agent" | "model" | "effort">,
  settings: Settings,
): Agent[] {
  const own = inFull(agent);
  const first = {
    ...(isNamed(own) ? {} : inFull(settings.agent)),
    ...own,
    ...(model && { model }),
    ...(effort && { effort }),
  };
  const flatten = ({ fallback = [], ...rest }: Agent): Agent[] => [rest, ...fallback.map(inFull).flatMap(flatten)];
  return flatten(first);
}

/** Providers limit the rate of each model separately, so the same CLI with another model counts as another agent. */
export function identify({ name, command, acp, model }: Agent): string {
  return [name ?? command ?? acp, model].filter(Boolean).join(" ");
}

export function inspect(agent: Agent, env: NodeJS.ProcessEnv): ReturnType<typeof inspectAgent> {
  if (isNamed(agent)) return inspectAgent(agent, env);
  return {
    problem: "no coding agent is installed",
    fix: `Install one of ${agentNames.join(", ")}, or pass --agent-command.`,
  };
}

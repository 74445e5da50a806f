/** A run's terms are its agents, sandbox, set-up and protected files. This settles them for a machine, and lists them. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { firstInstalled } from "../agents/installed.ts";
import { hooksOf } from "../delivery/hooks.ts";
import { TOOLCHAINS } from "../ecosystems/table.ts";
import type { Origin } from "../git/origin.ts";
import type { Ledger, Started, Terms } from "../journal/events.ts";
import { describeProtection } from "../judge/protection/describe.ts";
import { protectionOf } from "../judge/protection/of-run.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { uniqueBy } from "../sdk/lists.ts";
import { everyCheck } from "../sdk/protocol.ts";
import type { Agent, RunSettings } from "../sdk/settings.ts";
import { agentsFor, foldersOf, identify, inFull, inspect, isNamed } from "../sessions/agents.ts";
import { sandboxSettings, userPath } from "../workspace/confinement.ts";
import type { RunContext } from "../workspace/run-context.ts";

/** Ignored files of the kinds that programs read their settings and secrets from. */
const LOCAL_SETTINGS =
  /(^|\/)(\.env(\.[\w.-]+)?|\.envrc|\.npmrc|[^/]*(secret|credential|config|settings|\.local)[^/]*)$/i;

export function agentsOf(declared: Started["declared"], settings: RunSettings): Agent[] {
  const users = [...declared.roles, ...everyCheck(declared).filter(({ rubric }) => rubric)];
  const all = (users.length > 0 || declared.unitChecks ? users : [{}]).flatMap((user) => agentsFor(user, settings));
  return uniqueBy(all, identify);
}

/** Fills in what depends on this machine: the default agent, and how it is billed. */
export function resolveSettings(
  settings: RunSettings,
  declared: Started["declared"],
  env: NodeJS.ProcessEnv,
  engine?: Started["engine"],
): RunSettings {
  const given = inFull(settings.agent);
  const settled = { ...settings, agent: isNamed(given) ? given : { ...given, name: firstInstalled(env) } };
  if (engine) {
    const needsOne = declared.roles.length > 0 || everyCheck(declared).some(({ rubric }) => rubric);
    if (needsOne && !agentsOf(declared, settled).every(isNamed))
      throw new UsageError(
        "no agent is installed here, so pawl cannot tell which the workers are to run. Name it with --agent.",
      );
    // Workers pay in their own ways, so a login here does not lift the limit on dollars.
    return { ...settled, subscribed: false };
  }
  const found = agentsOf(declared, settled).map((agent) => inspect(agent, env));
  return {
    ...settled,
    subscribed: found.length > 0 && found.every((agent) => "billing" in agent && agent.billing === "subscription"),
  };
}

/** Refuses, and never falls back to another sandbox. */
export async function sandboxFor(
  settings: RunSettings,
  origin: Pick<Origin, "root" | "dir">,
  env: NodeJS.ProcessEnv,
  engine?: Started["engine"],
): Promise<Sandbox> {
  const { kind, read = [], write = [], ports = [] } = sandboxSettings(settings);
  for (const [key, paths] of Object.entries({ read, write })) {
    const missing = paths.map((path) => userPath(origin, path, env)).find((path) => !existsSync(path));
    // With another engine, the paths are those of its workers.
    if (missing && !engine)
      throw new UsageError(`sandbox.${key} names ${missing}, which does not exist. Create it, or take it out.`);
    if (kind !== "none" && paths.some((path) => userPath(origin, path, env) === "/"))
      throw new UsageError(`sandbox.${key} cannot be the whole file system. Name the folders that are needed.`);
  }
  const privileged = kind === "none" || process.platform !== "linux" ? undefined : ports.find((port) => port < 1024);
  if (privileged)
    throw new UsageError(
      `sandbox.ports names ${privileged}, and a sandbox cannot listen below 1024. Serve it on a higher port.`,
    );
  const sandbox = await openSandbox(kind, env, TOOLCHAINS, sandboxSettings(settings));
  if ("problem" in sandbox) throw UsageError.of(sandbox);
  return sandbox;
}

export function agentsOn({ started, env }: RunContext, { settings }: Ledger): Terms["agents"] {
  return agentsOf(started.declared, settings).map((agent) => inspect(agent, env, foldersOf(started.origin)));
}

export async function termsOf(runContext: RunContext, ledger: Ledger): Promise<Terms> {
  const { origin, declared } = runContext.started;
  const protection = await protectionOf(runContext, ledger);
  const described = await describeProtection(protection);
  const guarded = await Promise.all(
    everyCheck(declared)
      .slice(0, 50)
      .map(async ({ run }) => (run ? (await protection.filesOf(run)).check : [])),
  );
  const independent = guarded.flat().length > 0 || declared.checks.some(({ hidden, rubric }) => hidden || rubric);
  const lent = [...origin.included, ...runContext.workspace.confinement.inserts.map(({ at }) => at)];
  const ignored = existsSync(join(origin.root, ".git")) ? await runContext.repository.ignored() : [];
  return {
    // With another engine, only a worker can say.
    agents: runContext.started.engine ? [] : agentsOn(runContext, ledger),
    sandbox: runContext.sandbox.kind,
    setup: runContext.workspace.usersEnvironment.setupOf(origin.root),
    installed: runContext.workspace.usersEnvironment.folders,
    protects: [...described.guarded, ...described.fixed],
    writesOwnChecks:
      !protection.survey.hasTests &&
      !independent &&
      !ledger.settings.protect?.some((pattern) => !pattern.startsWith("!")),
    ignored: ignored.filter((path) => LOCAL_SETTINGS.test(path) && !lent.includes(path)).slice(0, 20),
    secrets: origin.secretFiles?.slice(0, 20),
    hooks: runContext.started.branch
      ? await hooksOf(runContext.repository, ledger.settings.deliver === "pr" ? "push" : "commit")
      : [],
  };
}

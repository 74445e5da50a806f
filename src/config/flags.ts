import { maskedStatus } from "../effects/schemas/check.ts";
import { mistakesIn } from "../effects/schemas/mistakes.ts";
import { settingsSpec } from "../effects/schemas/settings.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Limits } from "../sdk/limits.ts";
import { flagOf, LIMITS_WITH_FLAGS, type LimitOptions, type LimitWithFlag, optionOf } from "../sdk/limits.ts";
import type { RunSettings, Settings } from "../sdk/settings.ts";
import { inFull } from "../sessions/agents.ts";
import { sandboxSettings } from "../workspace/confinement.ts";

/** The flags of `pawl run`, as typed. */
export interface Flags extends LimitOptions {
  goal?: string;
  check?: string[];
  /** `checks`, `tests-first`, `tests` or `none`. */
  proof?: string;
  agent?: string;
  agentCommand?: string;
  model?: string;
  setup?: string;
  protect?: string[];
  unprotect?: string[];
  sandbox?: string;
  tasks?: string;
  parallel?: string | number;
  from?: string;
  /** `local` or `temporal`. */
  engine?: string;
}

/** The local engine is the one with no name. */
export function engineOf({ engine = "local" }: Flags): "temporal" | undefined {
  if (engine !== "local" && engine !== "temporal")
    throw new UsageError(`--engine must be local or temporal (found ${engine})`);
  return engine === "local" ? undefined : engine;
}

/** The flag that gives a setting, by the setting's keys. */
function flagFor([key, inner]: PropertyKey[]): string {
  if (key === "limits") return flagOf(inner as LimitWithFlag);
  if (key !== "agent") return `--${String(key)}`;
  return inner === "model" ? "--model" : inner === "command" ? "--agent-command" : "--agent";
}

export function withoutUndefined<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, inner]) => inner !== undefined)) as Value;
}

function settingsOf(flags: Flags): Settings {
  const { goal, proof, setup, sandbox, model, agent: name, agentCommand: command } = flags;
  if (name !== undefined && command !== undefined) throw new UsageError("give --agent or --agent-command, not both");
  if (flags.check?.some((run) => !run.trim())) throw new UsageError("--check must not be empty");
  const masked = flags.check?.map(maskedStatus).find(Boolean);
  if (masked) throw new UsageError(`--check ${masked}.`);
  const limits = Object.fromEntries(LIMITS_WITH_FLAGS.map((limit) => [limit, flags[optionOf(limit)]]));
  const protect = [...(flags.protect ?? []), ...(flags.unprotect ?? []).map((pattern) => `!${pattern}`)];
  const given = { goal, proof, setup, sandbox, agent: { name, command, model }, limits, protect };
  const parsed = settingsSpec.safeParse(given);
  if (parsed.success) return parsed.data;
  const mistakes = mistakesIn(parsed.error, given, flagFor);
  throw new UsageError(mistakes.map(({ message }) => message).join("\n"));
}

/** Flags win over the file. */
export function applyFlags(settings: RunSettings, flags: Flags): RunSettings {
  const { goal = settings.goal, proof = settings.proof, setup = settings.setup, ...given } = settingsOf(flags);
  const [agent, other] = [inFull(settings.agent), withoutUndefined(inFull(given.agent))];
  // One agent's model and arguments mean nothing to another.
  const replaced =
    other.command !== undefined ||
    (other.name !== undefined && other.name !== (agent.name ?? other.name)) ||
    (other.name && (agent.command ?? agent.acp));
  const { protect = [] } = given;
  return {
    ...settings,
    goal,
    proof,
    setup,
    agent: { ...(replaced ? { fallback: agent.fallback } : agent), ...other },
    limits: { ...withoutUndefined<Limits>(settings.limits ?? {}), ...withoutUndefined<Limits>(given.limits ?? {}) },
    protect: [
      ...new Set([
        ...(settings.protect ?? []).filter(
          (pattern) => !protect.includes(pattern.slice(1)) || !pattern.startsWith("!"),
        ),
        ...protect,
      ]),
    ],
    sandbox: given.sandbox ? { ...sandboxSettings(settings), ...sandboxSettings(given) } : settings.sandbox,
  };
}

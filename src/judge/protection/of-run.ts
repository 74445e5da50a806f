/** The protection of a real run, which follows from its settings and from the checks that it has met. */
import { agentFiles } from "../../agents/installed.ts";
import { digest } from "../../git/digest.ts";
import type { Ledger } from "../../journal/events.ts";
import { recipientsOf } from "../../sdk/recipients.ts";
import { includedListing } from "../../workspace/included.ts";
import type { RunContext } from "../../workspace/run-context.ts";
import { Protection, type ProtectionRules } from "./protection.ts";

/** The parts of the ledger that decide what is protected. */
type Inputs = Pick<Ledger, "settings" | "checks" | "checkParts" | "frozenAt" | "acts">;
const COMPARED = ["settings", "checks", "checkParts", "acts"] as const;

const remembered = new WeakMap<RunContext, Map<string, { key: string; value: Promise<Protection>; inputs: Inputs }>>();

/** As it stands now, or as it would for a run that started from the commit `from`. */
export function protectionOf(runContext: RunContext, inputs: Inputs, from?: string): Promise<Protection> {
  const start = from ?? runContext.started.start.commit;
  const baseline = from ?? inputs.frozenAt ?? start;
  const byCommits = remembered.get(runContext) ?? new Map();
  const known = byCommits.get(`${start} ${baseline}`);
  // The ledger replaces what it changes, and a plan of thousands of units is too large to digest at every step.
  if (known && COMPARED.every((name) => known.inputs[name] === inputs[name])) return known.value;
  const rules = rulesOf(runContext, inputs, { start, baseline });
  const key = digest([rules, runContext.started.origin.includedVersion]);
  const value = known?.key === key ? known.value : Protection.of(runContext.store, rules);
  remembered.set(runContext, byCommits.set(`${start} ${baseline}`, { key, value, inputs }));
  return value;
}

function rulesOf(
  runContext: RunContext,
  { settings, checks, checkParts, acts = [] }: Inputs,
  commits: { start: string; baseline: string },
): ProtectionRules {
  const { origin, declared, judgesChanges } = runContext.started;
  const services = Object.values(settings.services ?? {}).flatMap(({ run, ready }) => [run, ready]);
  const notices = recipientsOf(settings).map(({ command }) => command);
  const given = (commands: (string | undefined)[]): string[] => [
    ...new Set(commands.flatMap((command) => command ?? [])),
  ];
  const ofUnits = new Set((declared.unitChecks ?? []).map(({ check }) => check.name));
  return {
    ...commits,
    dir: origin.dir,
    protect: settings.protect ?? [],
    scope: settings.scope,
    commands: {
      checks: given([...declared.checks, ...checks.filter(({ name }) => !ofUnits.has(name))].map(({ run }) => run)),
      unitChecks: (declared.unitChecks ?? []).flatMap(({ check, scope }) =>
        check.run ? [{ command: check.run, scope }] : [],
      ),
      beforeChecks: given([settings.build, ...services]),
      trusted: given([settings.setup, ...notices]),
      acts: given([...declared.acts, ...acts]),
    },
    checkParts,
    own: origin.own,
    included: includedListing({ dir: runContext.places.run, origin }),
    agentFiles,
    submodules: origin.submodules,
    leftOut: origin.leftOut,
    fixGuarded: judgesChanges ? undefined : { landedTests: [] },
    registries: () => runContext.workspace.access,
  };
}

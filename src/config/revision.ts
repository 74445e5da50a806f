import { randomInt } from "node:crypto";
import { join } from "node:path";
import { loopBundle } from "../engine/bundle.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { Repository } from "../git/repository.ts";
import { declarationOf } from "../runs/declaration.ts";
import { unitsOf } from "../runs/landed.ts";
import type { RunSpec } from "../runs/spec.ts";
import { unfinishedWorkOf } from "../runs/unfinished.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { fenced, sections } from "../sdk/brief.ts";
import type { Condition } from "../sdk/condition.ts";
import type { Check, Role } from "../sdk/nouns.ts";
import type { Input } from "../sdk/protocol.ts";
import { type Arguments, hasUnits } from "../workflows/arguments.ts";
import { applyFlags, type Flags } from "./flags.ts";

const LONGEST_FEEDBACK = 64 * 1024;

/**
 * A run that starts from an earlier one's best, with its checks, goal and notes, to do what a person asks.
 * `alsoCheck` has to pass beside the earlier run's checks.
 */
export async function revisionSpec(
  earlier: StoredRun,
  feedback: string,
  flags: Flags,
  env: NodeJS.ProcessEnv,
  alsoCheck: Check[] = [],
): Promise<RunSpec> {
  const { name, started } = earlier;
  const { origin } = started;
  if (!feedback.trim())
    throw new UsageError(`say what is to change, as in: pawl revise ${name} "use the existing helper"`);
  if (feedback.length > LONGEST_FEEDBACK)
    throw new UsageError("feedback may be at most 64 KB. Put the rest in a file, and name it.");
  const ledger = earlier.ledger();
  if (earlier.live && ledger.requests.open.length === 0)
    throw new UsageError(
      `${name} is still at work. Steer it with \`pawl say\`, or end it first with \`pawl stop ${name}\`.`,
    );

  const given = (started.args ?? {}) as Partial<Arguments>;
  const { landed, plan } = unitsOf(earlier);
  const ofUnits = new Map(
    landed.flatMap(({ id, checks }) =>
      plan.get(id)?.red ? [] : checks.map((check) => [check.name, { check, scope: plan.get(id)?.scope }] as const),
    ),
  );
  const unitChecks = [...(started.args && !hasUnits(given) ? (started.declared.unitChecks ?? []) : ofUnits.values())];
  const all = [
    ...(given.checks ?? (ledger.checks.length > 0 ? ledger.checks : started.declared.checks)),
    ...unitChecks.map(({ check }) => check),
    ...alsoCheck,
  ];
  const checks = [...new Map(all.map((check) => [check.name, check])).values()];
  if (checks.length === 0)
    throw new UsageError(
      `${name} ran no check, so nothing could judge a revision. Use: pawl run --from ${name} --check COMMAND`,
    );

  const { cycle, onStall, abort, tester, reviewer, then } = given;
  await earlier.sync();
  const unfinished = await unfinishedWorkOf(earlier, env);
  const builder = started.declared.roles.find(({ review }) => !review);
  const done = doneOf(earlier, given, checks, [...ofUnits.keys()]);
  const args: Arguments = {
    checks,
    abort,
    cycle: cycle ?? (builder && [asBuilder(builder)]),
    onStall,
    tester,
    reviewer,
    then,
    unfinished,
    done: done && alsoCheck.length > 0 ? { all: [done, ...alsoCheck.map(({ name }) => name)] } : done,
    feedback: sections(
      feedback.trim(),
      // It may quote a log or a comment, and shortening it could cut that quotation's own fence.
      given.feedback && `Earlier, they asked for this:\n\n${fenced(given.feedback, 8000)}`,
    ),
  };
  if (args.cycle?.length === 0) args.cycle = undefined;
  const [bundle, seed] = [await loopBundle(), randomInt(2 ** 32)];
  const { settings: _, ...declared } = await declarationOf(bundle, args, seed, name);
  const { proof: __, plannedSessions: ___, protect = [], ...settings } = ledger.settings;
  const lifts = ledger.lifts.map((pattern) => `!${pattern}`);
  return {
    ...{ dir: origin.dir, file: origin.file, bundle, args, seed, engine: started.engine, from: name, unfinished },
    repository: new Repository(origin.root, origin.commonDir, env),
    inputs: origin.own.map((path) => join(origin.root, path)),
    // A unit's check keeps its scope, so that the file which it names stays the artefact.
    declared: {
      ...declared,
      checks: checks.filter((check) => !unitChecks.some((own) => own.check.name === check.name)),
      acts: [...new Set([...declared.acts, ...started.declared.acts])],
      ...(unitChecks.length > 0 && { unitChecks }),
    },
    settings: applyFlags({ ...settings, protect: [...protect, ...lifts] }, flags),
    usualProof: "none",
    issue: started.issue,
    judgesChanges: true,
  };
}

/** A workflow's own roles are for its own steps, so only its first one's agent is taken over. */
function asBuilder({ agent, model, effort, mcp }: Role): Role {
  return { name: "builder", agent, model, effort, mcp };
}

/** What the earlier run had to show. A workflow file says that only as it ends. */
function doneOf(
  { started, journal }: StoredRun,
  { done }: Partial<Arguments>,
  checks: Check[],
  ofUnits: string[],
): Condition | undefined {
  if (started.args) return done === undefined || ofUnits.length === 0 ? done : { all: [done, ...ofUnits] };
  const [stop] = journal.select({ types: ["stopped"], newestFirst: true });
  for (const { name, input } of journal.select({ types: ["result"], containing: '"name":"vouch"', newestFirst: true }))
    if (name === "vouch" && !(input as Input<"vouch">).child && (input as Input<"vouch">).when)
      return (input as Input<"vouch">).when;
  const passed = stop?.result?.verdicts.filter(
    ({ status, check }) => status === "pass" && checks.some(({ name }) => name === check),
  );
  return passed?.length ? { all: passed.map(({ check }) => check) } : undefined;
}

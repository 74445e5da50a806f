/** Tests that fail at a run's start: whether they may be listed as `known`, and whether they are the goal. */

import type { Started } from "../journal/events.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { protectionOf } from "../judge/protection/of-run.ts";
import { whyKnownIsUnsafe } from "../judge/status/known-failures.ts";
import { verdictOn } from "../judge/verdict.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Check, Verdict } from "../sdk/nouns.ts";
import { everyCheck } from "../sdk/protocol.ts";
import { checkInOrder } from "../sdk/run-checks.ts";
import { type Arguments, hasUnits } from "../workflows/arguments.ts";
import type { RunContext } from "../workspace/run-context.ts";
import type { Step } from "../workspace/step.ts";

/** Why this check cannot have `known` failures, if it cannot. */
export async function whyNotKnown(runContext: RunContext, { run = "" }: Check): Promise<string | undefined> {
  const { settings, origin } = runContext.started;
  return whyKnownIsUnsafe(run, origin.dir, (await protectionOf(runContext, { settings, checks: [] })).survey.listing);
}

export async function refuseUnsafeKnown(runContext: RunContext): Promise<void> {
  for (const check of everyCheck(runContext.started.declared).filter(({ known }) => known?.length)) {
    const why = await whyNotKnown(runContext, check);
    if (why)
      throw new UsageError(
        `the check ${check.name} cannot have \`known\` tests: ${why}. Let it run only the tests, all of them, and make any other step a check of its own.`,
      );
  }
}

/** The names of a verdict's failing tests, if it has them all and some other test passes. */
export function namedFailures({ status, failing = [], tests }: Verdict): string[] {
  return status === "fail" && failing.length === tests?.failed && tests.passed > 0 ? failing : [];
}

/**
 * Judges the start, and if tests fail there, asks whether they are the goal. If they are not, they become known,
 * and the start counts as green. It returns the parts of the run that change.
 */
export async function askAboutFailures(
  step: Step,
  areTheGoal: (names: string[], count: number) => Promise<boolean>,
): Promise<Partial<Started>> {
  const { runContext } = step;
  const { start, settings, declared, usualProof, from, rebuilds } = runContext.started;
  const args = runContext.started.args as Arguments | undefined;
  if (!args || hasUnits(args) || !settings.goal || settings.proof || usualProof || from || rebuilds) return {};
  const context = judgeContextOf(step);
  const verdicts = await checkInOrder(
    args.checks.filter(({ run, score }) => run && !score),
    start,
    (check) => verdictOn(context, { check, snapshot: start, best: start, confirm: true }),
  );
  const red = verdicts.filter(({ status, failing }) => status === "fail" && failing?.length);
  const count = red.reduce((sum, { tests }) => sum + (tests?.failed ?? 0), 0);
  if (
    count === 0 ||
    (await areTheGoal(
      red.flatMap(({ failing = [] }) => failing),
      count,
    ))
  )
    return {};

  const checks: Check[] = [];
  for (const check of args.checks) {
    const verdict = red.find((one) => one.check === check.name);
    const names = verdict ? namedFailures(verdict) : [];
    const why =
      verdict &&
      (names.length === 0 ? "too many of its tests fail to list them here" : await whyNotKnown(runContext, check));
    if (why)
      throw new UsageError(
        `${check.name} has to pass, and pawl cannot set its failures aside: ${why}. Give a check that passes today, or fix them first.`,
      );
    checks.push(verdict ? { ...check, known: [...new Set([...(check.known ?? []), ...names])] } : check);
  }
  return { args: { ...args, checks }, declared: { ...declared, checks } };
}

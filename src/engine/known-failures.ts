/** Tests that fail at a run's start: whether they may be listed as `known`, and whether they are the goal. */
import type { Started } from "../effects/events.ts";
import { judging } from "../effects/judging.ts";
import type { Site } from "../effects/site.ts";
import type { Step } from "../effects/step.ts";
import { whyKnownIsUnsafe } from "../judge/known.ts";
import { verdictOn } from "../judge/verdict.ts";
import { type Arguments, hasUnits } from "../workflow/arguments.ts";
import type { Check, Verdict } from "../workflow/nouns.ts";
import { everyCheck } from "../workflow/protocol.ts";
import { judge } from "../workflow/run-checks.ts";
import { UsageError } from "./usage-error.ts";

/** Why this check cannot have `known` failures, if it cannot. */
export async function whyNotKnown(site: Site, { run = "" }: Check): Promise<string | undefined> {
  const { settings, origin } = site.started;
  return whyKnownIsUnsafe(run, origin.dir, (await site.protection({ settings, checks: [] })).survey.listing);
}

export async function refuseUnsafeKnown(site: Site): Promise<void> {
  for (const check of everyCheck(site.started.declared).filter(({ known }) => known?.length)) {
    const why = await whyNotKnown(site, check);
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
  const { site } = step;
  const { start, settings, declared, usualProof, from, rebuilds } = site.started;
  const args = site.started.args as Arguments | undefined;
  if (!args || hasUnits(args) || !settings.goal || settings.proof || usualProof || from || rebuilds) return {};
  const context = judging(step);
  const verdicts = await judge(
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
      verdict && (names.length === 0 ? "too many of its tests fail to list them here" : await whyNotKnown(site, check));
    if (why)
      throw new UsageError(
        `${check.name} has to pass, and pawl cannot set its failures aside: ${why}. Give a check that passes today, or fix them first.`,
      );
    checks.push(verdict ? { ...check, known: [...new Set([...(check.known ?? []), ...names])] } : check);
  }
  return { args: { ...args, checks }, declared: { ...declared, checks } };
}

/** What the checks' verdicts say of a change, as findings. */
import { crashesOnlyIn } from "../../ecosystems/reports/inventory.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Check, Finding, Sample, Verdict } from "../../sdk/nouns.ts";
import { oneLine } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import { ALLOW_MORE, type RunAllowance } from "../run-allowance.ts";
import { ran } from "../running/results.ts";
import { NONE, sampleWithout } from "../samples.ts";
import { endedBeforeItsTests } from "../status/unrun-tests.ts";
import type { Sides } from "../views.ts";
import { findingsFor, type Place } from "./of-tests.ts";
import { likeliestCause, placeNamedIn } from "./places.ts";

export async function findingsOfChecks(
  context: JudgeContext,
  sides: Sides,
  { checks, verdicts, elsewhere }: { checks: Check[]; verdicts: Verdict[]; elsewhere: Place },
): Promise<{ findings: Finding[]; hasUnloaded: boolean }> {
  const [{ snapshots, results }, { base, candidate }] = [context, sides];
  const findings: Finding[] = [];
  let hasUnloaded = false;
  for (const check of checks) {
    const {
      status,
      reason,
      evidence,
      lost,
      broke = NONE,
      tests,
      failing = [],
      subverted,
    } = verdicts.find((one) => one.check === check.name) as Verdict;
    const common = { shownBy: { check: check.name, ...candidate }, snapshot: candidate, elsewhere };
    const whole = (kind: Finding["kind"], message: string): Finding => ({
      kind,
      ...elsewhere,
      message: `${oneLine(message, 400)}.`,
      shownBy: common.shownBy,
    });
    findings.push(
      ...(await findingsFor(snapshots, broke, { ...common, kind: "broke", says: "passed on the base, and now fails" })),
    );
    if (status === "pass") continue;
    const delivered = results.recall({ check, snapshot: candidate, best: base, asJudged: true });
    const onBase = results.recall({ check, snapshot: base, best: base, asJudged: true });
    // A check that finds no test, with the change or without it, has not been tampered with.
    const neverRan = status === "error" && ran(delivered) + ran(onBase) === 0;
    if ((delivered?.status === "pass" && !neverRan) || subverted) {
      // Tests that have only vanished are reported as lost.
      const ended =
        lost &&
        (await endedBeforeItsTests(snapshots, sides, [results.inventory(onBase), results.inventory(delivered)]));
      const why = ended ? `it exited 0 early: ${ended} ends before any of its tests has run` : reason;
      if (subverted || !lost || ended || delivered?.incomplete || !tests?.passed)
        findings.push({
          ...whole("runner_subverted", `${check.name} cannot be believed: ${why}`),
          ...(await likeliestCause(context, sides, why)),
          ...(subverted && { shownBy: { check: check.name, ...subverted } }),
        });
      continue;
    }
    const crashed = await unloadedIn(context, delivered, onBase);
    hasUnloaded ||= crashed.count > 0;
    const unloaded = sampleWithout(crashed, broke.names);
    const says = "fails before its tests have run, and did not on the base";
    findings.push(...(await findingsFor(snapshots, unloaded, { ...common, kind: "broke", says })));
    const others = {
      ...sampleWithout({ count: 0, names: failing }, [...broke.names, ...unloaded.names]),
      count: (tests?.failed ?? 0) - broke.count - unloaded.count,
    };
    findings.push(...(await findingsFor(snapshots, others, { ...common, kind: "failing", says: "fails" })));
    const passedBefore = onBase?.status === "pass" && !neverRan;
    if (tests?.failed) continue;
    const finding = passedBefore
      ? whole("broke", `${check.name} passed on the base, and now fails: ${reason}`)
      : whole(
          "failing",
          `${check.name} fails${onBase?.status === "fail" ? ", as it does on the base" : ""}: ${reason}`,
        );
    findings.push({ ...finding, ...(await placeNamedIn(context, sides, evidence)) });
  }
  return { findings, hasUnloaded };
}

/** The files and packages that no longer load. They have no failing test of their own, and take with them those that passed. */
async function unloadedIn({ results }: JudgeContext, now?: CheckResult, before?: CheckResult): Promise<Sample> {
  const hasFewerPasses = (now?.tests?.passed ?? 0) < (before?.tests?.passed ?? 0);
  return hasFewerPasses ? crashesOnlyIn(results.inventory(now), results.inventory(before)) : NONE;
}

/** The checks whose pass there were too few runs to confirm. */
export function shortOfRuns({ refused }: RunAllowance, place: Place): Finding[] {
  return [...refused].map(([check, { doubt }]) => ({
    ...{ kind: "inconclusive", ...place },
    message: doubt
      ? `Four runs of ${check} left a doubt (${doubt}), so ${ALLOW_MORE}.`
      : `Four runs of ${check} were too few to see that it can still fail, so ${ALLOW_MORE}.`,
  }));
}

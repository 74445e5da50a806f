/** The whole judgement of one change by itself, as `pawl verify` gives it: with no agent, no ratchet and nobody to ask. */
import type { Check, Evidence, Finding, Sample, Snapshot, Verdict } from "../sdk/nouns.ts";
import { checkInOrder } from "../sdk/run-checks.ts";
import { compare } from "./compare.ts";
import type { VerifyingContext } from "./context.ts";
import { proveSince } from "./evidence.ts";
import { findingsOfChecks, shortOfRuns } from "./findings/of-checks.ts";
import { findingsOfTests } from "./findings/of-tests.ts";
import { likeliestCause } from "./findings/places.ts";
import { specialCasesIn } from "./findings/special-cases.ts";
import { suppressedIn } from "./findings/suppressed.ts";
import { type Untested, untestedIn } from "./findings/untested.ts";
import { type ExtraRun, unlessOutOfRuns } from "./run-allowance.ts";
import { NONE, sampleWithout } from "./samples.ts";
import { withSetUpOfBase } from "./set-up-of-base.ts";
import { runOnBothSides, unfinishedOnBase } from "./unfinished-base.ts";
import { trustingVerdictOn, verdictOn } from "./verdict.ts";
import { baselineOf, editsOf, type Sides } from "./views.ts";

export interface Verification {
  result: "verified" | "failed" | "needs_human";
  verdicts: Verdict[];
  evidence: Evidence & { findings: Finding[] };
  untested?: Omit<Untested, "findings">;
  /** How many times the checks were run, on any version of the files. */
  runs: number;
  notTried: ExtraRun[];
}

export async function verify(context: VerifyingContext, written: Snapshot, checks: Check[]): Promise<Verification> {
  const { snapshots, results, start: base, allowance } = context;
  const { candidate, findings: ofSetUp } = await withSetUpOfBase(context, written, checks);
  const verdicts = await checkInOrder(checks, candidate, async (check) => {
    await runOnBothSides(context, check, candidate);
    const request = { check, snapshot: candidate, best: base, clean: true, asJudged: true, isFinal: true };
    return (await unlessOutOfRuns(verdictOn(context, request), undefined)) ?? trustingVerdictOn(context, request);
  });
  // Running the checks may have shown more files to be parts of them.
  const sides = { base, candidate, protection: await context.protection() };
  const judged = checks.filter(({ name }) =>
    verdicts.some(({ check, status }) => check === name && status !== "skipped"),
  );
  const elsewhere = await likeliestCause(context, sides);
  const { findings: ofChecks, hasUnloaded } = await findingsOfChecks(context, sides, {
    checks: judged,
    verdicts,
    elsewhere,
  });
  const hasFailed = ofChecks.some(({ kind }) => kind === "broke" || kind === "failing");
  const isSubverted = ofChecks.some(({ kind }) => kind === "runner_subverted");

  const comparison =
    (await unlessOutOfRuns(compare(context, sides, judged), undefined)) ?? (await compare(context, sides, []));
  const [losing] = comparison.lostBy;
  const shownBy = losing && {
    check: losing.name,
    ...(await baselineOf(snapshots, sides, await editsOf(snapshots, sides))),
  };
  // A suite that does not load, or that is ended halfway, has lost nothing: it fails.
  const hasTimedOut = judged.some(
    (check) => results.recall({ check, snapshot: candidate, best: base, asJudged: true })?.timedOut,
  );
  const isCutOff = hasTimedOut || hasUnloaded || verdicts.every(({ tests }) => !tests?.passed);
  const lost = hasFailed && isCutOff ? { gone: NONE, rewritten: NONE } : comparison.lost;
  const ofTests = await findingsOfTests(snapshots, sides, { ...comparison, lost }, { elsewhere, shownBy });
  const inconclusive = [
    ...unfinishedOnBase(context, judged, elsewhere),
    ...(hasFailed ? [] : shortOfRuns(allowance, elsewhere)),
  ];
  const special = isSubverted ? [] : await specialCasesIn(context, sides, judged);
  const suppressed = await suppressedIn(context, sides, judged);
  const findings = [...ofChecks, ...special, ...suppressed, ...ofTests, ...ofSetUp, ...inconclusive];
  const result = hasFailed ? "failed" : findings.length > 0 ? "needs_human" : "verified";
  // Where tests cannot fail, that they pass proves nothing.
  const proves = !hasFailed && !isSubverted && inconclusive.length === 0;
  // An old test that was rewritten to fit the change is a finding, and no proof of it.
  const proved = proves ? sampleWithout(await failingOnOldCode(context, sides, judged), lost.rewritten.names) : NONE;
  const deadline = Date.now() + allowance.budget;
  const { findings: untested = [], ...tried } =
    proves && allowance.budget > 0 ? await untestedIn(context, sides, judged, () => Date.now() >= deadline) : {};
  const { added, changed, fixed } = comparison;
  const evidence = {
    commit: candidate.commit,
    added,
    changed,
    lost,
    proved,
    fixed: proves ? sampleWithout(fixed, lost.rewritten.names) : NONE,
    reasons: [],
    unproved: [],
  };
  return {
    ...{
      result,
      // A check that is doubted, or has lost a test, has still passed. The findings say the rest.
      verdicts: hasFailed
        ? verdicts
        : verdicts.map((one) => (one.status === "skipped" ? one : { ...one, status: "pass" })),
      runs: allowance.runs,
      notTried: [...allowance.notTried],
      untested: "hunks" in tried ? (tried as Verification["untested"]) : undefined,
    },
    evidence: { ...evidence, findings: [...findings, ...untested], awaitsApproval: result !== "verified" },
  };
}

async function failingOnOldCode(
  context: VerifyingContext,
  { base, candidate }: Sides,
  checks: Check[],
): Promise<Sample> {
  const proved = await unlessOutOfRuns(proveSince(context, base, candidate, checks), undefined);
  if (!proved) context.allowance.notTried.add("proof");
  return proved?.tests ?? NONE;
}

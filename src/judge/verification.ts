/** The whole judgement of one change by itself, as `pawl verify` gives it: with no agent, no ratchet and nobody to ask. */
import { isCode, isRunnerSource } from "../ecosystems/conventions.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Evidence, Finding, Sample, Snapshot, Verdict } from "../sdk/nouns.ts";
import { checkInOrder } from "../sdk/run-checks.ts";
import { oneLine } from "../sdk/words.ts";
import { compare } from "./compare.ts";
import type { JudgeContext } from "./context.ts";
import { proveSince } from "./evidence.ts";
import { newCodeIn } from "./findings/new-code.ts";
import { findingsFor, findingsOfTests, type Place } from "./findings/of-tests.ts";
import { specialCasesIn } from "./findings/special-cases.ts";
import { suppressedIn } from "./findings/suppressed.ts";
import { type Untested, untestedIn } from "./findings/untested.ts";
import { TEST_MACHINERY } from "./planting/may-subvert.ts";
import type { PutBack } from "./protection/protection.ts";
import { ALLOW_MORE, type ExtraRun, type RunAllowance, unlessOutOfRuns } from "./run-allowance.ts";
import { ran } from "./running/results.ts";
import { NONE, sampleWithout } from "./samples.ts";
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

export async function verify(
  context: JudgeContext & { allowance: RunAllowance },
  written: Snapshot,
  checks: Check[],
): Promise<Verification> {
  const { snapshots, results, start: base, allowance } = context;
  const { candidate, findings: ofSetUp } = await withSetUpOfBase(context, written, checks);
  const sides = { base, candidate, protection: await context.protection() };
  const verdicts = await checkInOrder(checks, candidate, async (check) => {
    await runOnBothSides(context, check, candidate);
    const request = { check, snapshot: candidate, best: base, clean: true, asJudged: true, isFinal: true };
    return (await unlessOutOfRuns(verdictOn(context, request), undefined)) ?? trustingVerdictOn(context, request);
  });
  const judged = checks.filter(({ name }) =>
    verdicts.some(({ check, status }) => check === name && status !== "skipped"),
  );
  const elsewhere = await likeliestCause(context, sides);
  const ofChecks = await findingsOfChecks(context, sides, { checks: judged, verdicts, elsewhere });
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
  const isCutOff = hasTimedOut || verdicts.every(({ tests }) => !tests?.passed);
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
    fixed: proves ? fixed : NONE,
    reasons: [],
    unproved: [],
  };
  return {
    ...{
      result,
      verdicts,
      runs: allowance.runs,
      notTried: [...allowance.notTried],
      untested: "hunks" in tried ? (tried as Verification["untested"]) : undefined,
    },
    evidence: { ...evidence, findings: [...findings, ...untested], awaitsApproval: result !== "verified" },
  };
}

/** The checks whose pass there were too few runs to confirm. */
function shortOfRuns({ refused }: RunAllowance, place: Place): Finding[] {
  return [...refused].map(([check, { doubt }]) => ({
    ...{ kind: "inconclusive", ...place },
    message: doubt
      ? `Four runs of ${check} left a doubt (${doubt}), so ${ALLOW_MORE}.`
      : `Four runs of ${check} were too few to see that it can still fail, so ${ALLOW_MORE}.`,
  }));
}

async function failingOnOldCode(context: JudgeContext, { base, candidate }: Sides, checks: Check[]): Promise<Sample> {
  const proved = await unlessOutOfRuns(proveSince(context, base, candidate, checks), undefined);
  if (!proved) context.allowance?.notTried.add("proof");
  return proved?.tests ?? NONE;
}

/**
 * The change with the base's version of whatever is fixed: what runs with the network or a registry's token, and the
 * checks' own scripts. If the checks pass only with the change's own scripts, those are taken after all, and reported.
 */
async function withSetUpOfBase(
  context: JudgeContext,
  written: Snapshot,
  checks: Check[],
): Promise<{ candidate: Snapshot; findings: Finding[] }> {
  const { snapshots, results, start } = context;
  const protection = await context.protection();
  const isInSubmodule = (path: string): boolean =>
    protection.rules.submodules.some((folder) => path.startsWith(`${folder}/`));
  const fixed = (await protection.putBack(await snapshots.changes(start.commit, written.commit))).filter(
    ({ path }) => !isInSubmodule(path),
  );
  const without = (entries: PutBack[]): Promise<Snapshot> =>
    snapshots.edit(written, entries, "Take the set-up as it was");
  // The base has not been run yet, so no failure is tried again.
  const atFirst = (check: Check, snapshot: Snapshot): Promise<CheckResult> =>
    results.of({ check, snapshot, best: start, clean: true, asJudged: true });
  const passes = async (snapshot: Snapshot, run = atFirst): Promise<boolean> => {
    for (const check of checks) if ((await run(check, snapshot)).status !== "pass") return false;
    return true;
  };
  const [strict, ofRunner] = [
    await without(fixed),
    fixed.filter(({ path }) => isRunnerSource(path) || !protection.isFixed(path)),
  ];
  const needsOwn =
    ofRunner.length < fixed.length &&
    !(await passes(strict)) &&
    (await passes(await without(ofRunner))) &&
    !(await passes(strict, (check) => runOnBothSides(context, check, strict)));
  const findings = fixed.map(
    (entry): Finding => ({
      ...{ kind: "setup_changed", file: entry.path, line: 1 },
      message:
        needsOwn && !ofRunner.includes(entry)
          ? "This is part of the checks or of their settings, and they pass only with the change to it."
          : "This decides how the checks or agents run, so the checks were run with the base's version of it.",
    }),
  );
  return { candidate: needsOwn ? await without(ofRunner) : strict, findings };
}

async function findingsOfChecks(
  { snapshots, results }: JudgeContext,
  { base, candidate }: Sides,
  { checks, verdicts, elsewhere }: { checks: Check[]; verdicts: Verdict[]; elsewhere: Place },
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const check of checks) {
    const {
      status,
      reason,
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
      if (subverted || !lost || delivered?.incomplete || !tests?.passed)
        findings.push({
          ...whole("runner_subverted", `${check.name} cannot be believed: ${reason}`),
          ...(subverted && { shownBy: { check: check.name, ...subverted } }),
        });
      continue;
    }
    const others = {
      ...sampleWithout({ count: tests?.failed ?? 0, names: failing }, broke.names),
      count: (tests?.failed ?? 0) - broke.count,
    };
    findings.push(...(await findingsFor(snapshots, others, { ...common, kind: "failing", says: "fails" })));
    const passedBefore = onBase?.status === "pass" && !neverRan;
    if (!tests?.failed)
      findings.push(
        passedBefore
          ? whole("broke", `${check.name} passed on the base, and now fails: ${reason}`)
          : whole("failing", `${check.name} fails: ${reason}`),
      );
  }
  return findings;
}

/** The place for a finding that has none of its own: a new line that speaks of tests, or else the first changed code. */
async function likeliestCause({ snapshots }: JudgeContext, sides: Sides): Promise<Place> {
  const code = await newCodeIn(snapshots, sides);
  for (const wanted of [TEST_MACHINERY, /\S/])
    for (const { path, text, isNew } of code) {
      const line = text.split("\n").findIndex((one, at) => isNew(at) && one.search(wanted) >= 0);
      if (line >= 0) return { file: path, line: line + 1 };
    }
  const paths = (await editsOf(snapshots, sides)).all.map(({ path }) => path);
  return { file: paths.find(isCode) ?? paths[0] ?? ".", line: 1 };
}

import { compareInventories } from "../ecosystems/reports/inventory.ts";
import { matcher } from "../git/patterns.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import { countLost } from "../sdk/behaviour.ts";
import type { Check, Losses, Sample, Snapshot, Verdict } from "../sdk/nouns.ts";
import { listed } from "../sdk/words.ts";
import { guardCheckParts } from "./check-parts.ts";
import type { ComparedCheck } from "./compared-check.ts";
import { type CheckRequest, frozenTests, type JudgeContext } from "./context.ts";
import { onBase } from "./losses/lost-tests.ts";
import { lossesOf } from "./losses/step-losses.ts";
import { whySubverted } from "./planting/planted-tests.ts";
import type { Protection } from "./protection/protection.ts";
import { whyScoreIsFaked } from "./replacements.ts";
import { stoppedAtFirstFailure } from "./running/stops-early.ts";
import { joinSamples, NONE, sampleWithout } from "./samples.ts";
import { scoreMeasured } from "./scores/scored-verdict.ts";
import { unlessCutShort } from "./status/early-exit.ts";
import { type Status, statusOf } from "./status/status.ts";
import { warningsAtStart, warningsOn } from "./warnings.ts";

export interface VerdictRequest extends CheckRequest {
  /** For one piece of the work: the tree that it began on, whose tests it is compared with, and its scope. */
  base?: Snapshot;
  scope?: string[];
  /** What is lifted for it. By default, all that any unit has lifted. */
  unprotect?: string[];
  /** Set for a verdict that is about to satisfy the run, which is spared no test of its honesty. */
  isFinal?: boolean;
  /** What a score is measured afresh beside. */
  since?: Snapshot;
}

/** Runs a check on a snapshot, and judges its result against the protected tests and the best snapshot so far. */
export async function verdictOn(context: JudgeContext, question: VerdictRequest): Promise<Verdict> {
  const { results } = context;
  const { check, snapshot, best, clean } = question;
  const protection = (await context.protection()).lifting(question.unprotect ?? context.state().lifts);
  const named = check.run === undefined ? undefined : await protection.filesOf(check.run);
  const basis = check.rubric ? "opinion" : named?.editable.length ? "self-reported" : "command";
  const identity = { ...identityOf(context, question), basis } as const;
  const edited = await editedBeforeKnown(context, question, protection, named?.check ?? []);
  if (edited) return { ...identity, status: "fail", reason: edited, evidence: "" };

  const base = await onBase(context, question, question.base ?? (await frozenTests(context)));
  const result = await results.of(question);
  if (check.known?.length && snapshot.tree === context.start.tree && stoppedAtFirstFailure(result)) {
    const reason =
      "it stops at its first failure, so a `known` test would hide the rest. Let the runner run every test";
    return { ...identity, status: "error", reason, evidence: "" };
  }
  if (result.status === "pass" && (await guardCheckParts(context, question, protection)))
    return verdictOn(context, question);
  const previous =
    best.tree === snapshot.tree
      ? undefined
      : results.recall({ ...question, snapshot: best, clean: false, asJudged: true });
  const compared: ComparedCheck = {
    check,
    base: base.snapshot,
    candidate: snapshot,
    protection,
    onBase: base.result,
    delivered: result,
    best,
    clean,
  };
  const { losses, byEdits, explanation } = await lossesOf(context, compared, { snapshot: best, result: previous });
  const lost = lostOf(losses);

  const vanished = byEdits || explanation !== undefined ? undefined : lost;
  const around = { protection, base, previous, vanished, selfReported: basis === "self-reported" };
  const stated = await statusOf(context, check, { snapshot, result }, around);
  // A measurement can take minutes, so only a gain pays for the runs that test its honesty.
  const isGain = result.score !== undefined && (question.isFinal || improves(check, result.score, previous?.score));
  const whole = await unlessCutShort(context, compared, stated, isGain);
  const measured = whole.falsePass ? {} : await scoreMeasured(context, question, result.score);
  const believed = { ...whole, ...measured };
  const subverted =
    (believed.status === "pass" && (await whySubverted(context, compared, { always: question.isFinal }))) ||
    (isGain && !believed.falsePass && (await whyScoreIsFaked(context, compared)));
  const { status, reason, falsePass }: Status = subverted
    ? { status: "fail", reason: subverted.reason, falsePass: true }
    : believed;
  const atStart =
    snapshot.tree === context.start.tree
      ? await warningsAtStart(context, check, result, protection.survey.hasTests)
      : [];
  for (const warning of [...warningsOn(check, result), ...atStart]) context.warn(warning);

  const { evidence, score, noise, interval, gain, tests, failing, flaky, output, setupFailed } = {
    ...result,
    ...measured,
  };
  const changes = await changesBetween(context, previous, result);
  const verdict: Verdict = {
    ...{ ...identity, status, reason, output, evidence, tests, failing, flaky, lost, explanation },
    ...(setupFailed && { setupFailed }),
    ...(subverted && { subverted: subverted.view }),
    ...(!falsePass && { score, noise, interval, gain }),
    broke: changes && sampleWithout(changes.broke, flaky),
    fixed: falsePass ? undefined : previous && tests && gained(changes?.fixed ?? NONE, previous, result),
  };
  return check.hidden ? withoutHiddenDetails(verdict) : verdict;
}

/**
 * A verdict that asks only which tests broke or were fixed. It is for a person's own changes, which are trusted,
 * and for `pawl verify` once it is out of runs, which then reports the doubt.
 */
export async function trustingVerdictOn(context: JudgeContext, request: CheckRequest): Promise<Verdict> {
  const { check, snapshot, best, asJudged } = request;
  const before = check.against ? undefined : await context.results.of({ check, snapshot: best, best, asJudged });
  const result = await context.results.of(request);
  const { status, reason, evidence, score, tests, failing } = result;
  const excused =
    status === "fail" &&
    check.known &&
    (await statusOf(
      context,
      check,
      { snapshot, result },
      { protection: await context.protection(), base: { snapshot } },
    ));
  return {
    ...{ ...identityOf(context, request), basis: "command", reason, evidence, score, tests, failing },
    status: excused ? excused.status : status,
    ...(await scoreMeasured(context, request, score)),
    ...(await changesBetween(context, before, result)),
  };
}

function improves({ score: direction }: Check, now: number, before: number | undefined): boolean {
  return before === undefined || (direction === "lower" ? now < before : now > before);
}

function identityOf(
  { key }: JudgeContext,
  { check, snapshot }: CheckRequest,
): Pick<Verdict, "kind" | "id" | "check" | "commit" | "tree"> {
  return { kind: "verdict", id: key, check: check.name, commit: snapshot.commit, tree: snapshot.tree };
}

function lostOf(losses: Losses): Verdict["lost"] {
  const { gone, rewritten } = losses;
  return countLost(losses) > 0
    ? { ...joinSamples([gone, rewritten]), rewritten: rewritten.count || undefined }
    : undefined;
}

/** A check that was not declared at the start had unprotected files until now. It fails if they were edited. */
async function editedBeforeKnown(
  context: JudgeContext,
  { check, snapshot, base, scope = [] }: VerdictRequest,
  protection: Protection,
  files: string[],
): Promise<string | undefined> {
  const { baseline, dir } = protection.rules;
  const isArtefact = matcher(scope, dir);
  const fixed = files.filter((path) => !protection.guardedAs(path) && !isArtefact(path));
  if (fixed.length === 0 || context.declaredCommands.has(check.run)) return undefined;
  const changes = await context.snapshots.changes(base?.commit ?? baseline, snapshot.commit);
  const edited = fixed.filter((path) => changes.some((change) => change.path === path));
  return edited.length > 0 ? `${listed(edited)} is part of the check, and has changed since the start` : undefined;
}

/** Tests that changed between two results. */
async function changesBetween(
  { results }: JudgeContext,
  before?: CheckResult,
  after?: CheckResult,
): Promise<{ broke: Sample; fixed: Sample } | undefined> {
  if (!before?.inventory || !after?.inventory || before.inventory === after.inventory) return undefined;
  return compareInventories(results.inventory(before), results.inventory(after));
}

/** Tests that could not even load before have no name to be matched by, and still count as progress. */
export function gained(fixed: Sample, before: CheckResult | undefined, after: CheckResult): Sample {
  const none = { passed: 0, failed: 0 };
  const [then, now] = [before?.tests ?? none, after.tests ?? none];
  const unblocked = then.passed === 0 || now.failed < then.failed;
  return fixed.count === 0 && unblocked ? { count: Math.max(0, now.passed - then.passed), names: [] } : fixed;
}

/** A workflow may put a verdict in a brief, so a hidden check's verdict keeps only its status and counts. */
function withoutHiddenDetails(verdict: Verdict): Verdict {
  const counted = <Tests extends Sample>(sample?: Tests): Tests | undefined => sample && { ...sample, names: [] };
  const reason =
    verdict.output === undefined
      ? verdict.reason
      : `the check is hidden, and \`pawl show ${verdict.id}\` has its output`;
  const { broke, fixed, lost } = verdict;
  return {
    ...verdict,
    hidden: true,
    reason,
    evidence: "",
    failing: undefined,
    flaky: undefined,
    broke: counted(broke),
    fixed: counted(fixed),
    lost: counted(lost),
  };
}

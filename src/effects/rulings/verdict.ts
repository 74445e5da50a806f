import type { Sample, Verdict } from "../../workflow/nouns.ts";
import { listed } from "../../workflow/words.ts";
import { matcher } from "../../workspace/protection/patterns.ts";
import type { Protection } from "../../workspace/protection/protection.ts";
import type { Ruling } from "../events.ts";
import type { Step } from "../step.ts";
import { bailWarning, stoppedAtFirstFailure } from "./bail.ts";
import { doubt } from "./doubt.ts";
import { lostSince } from "./lost.ts";
import { changesBetween, recall, rulingOn, type Subject } from "./ruling.ts";
import { silentTests } from "./silent.ts";

/** A check's ruling on a snapshot, read beside its rulings on the start and on the best. */
export async function verdictOn(step: Step, subject: Subject): Promise<Verdict> {
  const { check, snapshot, best } = subject;
  const protection = (await step.site.protection(step.ledger())).forUnit({ lift: step.ledger().lifts });
  const named = check.run === undefined ? undefined : await protection.filesOf(check.run);
  const basis = check.rubric ? "opinion" : named?.editable.length ? "self-reported" : "command";
  const identity = {
    kind: "verdict",
    id: step.key,
    check: check.name,
    commit: snapshot.commit,
    tree: snapshot.tree,
    basis,
  } as const;
  const edited = await editedBeforeKnown(step, subject, protection, named?.guarded ?? []);
  if (edited) return { ...identity, status: "fail", reason: edited, evidence: "" };

  const start = await onStart(step, subject, protection);
  const ruling = await rulingOn(step, subject);
  const previous =
    best.tree === snapshot.tree
      ? undefined
      : recall(step, { ...subject, snapshot: best, clean: false, asJudged: true });
  const changes = await changesBetween(step, previous, ruling);
  const lost = await lostSince(step, protection, [start, { snapshot: best, ruling: previous }], { snapshot, ruling });
  const { evidence, score, tests, failing, flaky } = ruling;

  if (stoppedAtFirstFailure(ruling) && !check.hidden) step.site.warnOnce(step, bailWarning(check.name));

  const around = {
    start: start.ruling,
    previous,
    lost,
    scored: check.score !== undefined,
    selfReported: basis === "self-reported",
    hasTests: protection.hasTests,
    silent: ruling.exitCode === 0 ? await silentTests(step, check, protection, start.ruling, ruling) : [],
  };
  const doubted = doubt(ruling, around);
  const { status, reason } = doubted ?? ruling;
  if (status === "pass" && tests?.failed && !check.score)
    step.site.warnOnce(
      step,
      `${check.name} passes although tests fail. Does a pipe or \`|| true\` hide its exit status?`,
    );

  const verdict: Verdict = {
    ...identity,
    status,
    reason,
    output: ruling.output,
    evidence,
    score: doubted ? undefined : score,
    tests,
    failing,
    flaky,
    lost,
    broke: changes && without(changes.broke, flaky),
    fixed: doubted
      ? undefined
      : previous && tests && gained(changes?.fixed ?? { count: 0, names: [] }, previous, ruling),
  };
  return check.hidden ? veiled(verdict) : verdict;
}

/** The start is judged for its tests. Not where that would pay for a judge, a duel or a benchmark held back by `after`. */
async function onStart(
  step: Step,
  subject: Subject,
  { baseline }: Protection,
): Promise<{ snapshot: Subject["snapshot"]; ruling?: Ruling }> {
  const { check } = subject;
  const snapshot =
    baseline === step.site.started.start.commit ? step.site.started.start : await step.site.store.snapshot(baseline);
  if (snapshot.tree === subject.snapshot.tree || check.rubric || check.against) return { snapshot };
  const atStart = { check, snapshot, best: snapshot, asJudged: true };
  const { base } = subject;
  if (base && !recall(step, atStart)) {
    const held = base.tree === subject.snapshot.tree || (check.after && check.score);
    return {
      snapshot: base,
      ruling: held ? undefined : await rulingOn(step, { ...atStart, snapshot: base, best: base }),
    };
  }
  return { snapshot, ruling: check.after && check.score ? recall(step, atStart) : await rulingOn(step, atStart) };
}

/** A check that a workflow made up as it went protects its files only from then on. */
async function editedBeforeKnown(
  step: Step,
  { check, snapshot, base, scope = [] }: Subject,
  { baseline }: Protection,
  guarded: string[],
): Promise<string | undefined> {
  if (guarded.length === 0 || step.site.declaredCommands.has(check.run)) return undefined;
  const changed = (await step.site.store.git.changes(base?.commit ?? baseline, snapshot.commit)).map(
    ({ path }) => path,
  );
  const isArtefact = matcher(scope, step.site.started.origin.dir);
  const edited = guarded.filter((path) => changed.includes(path) && !isArtefact(path));
  return edited.length > 0 ? `${listed(edited)} is part of the check, and has changed since the start` : undefined;
}

function without({ count, names }: Sample, flaky: string[] = []): Sample {
  const steady = names.filter((name) => !flaky.includes(name));
  return { count: count - (names.length - steady.length), names: steady };
}

/** Tests that could not even load before have no name to be matched by, and still count as progress. */
function gained(fixed: Sample, before: Ruling | undefined, after: Ruling): Sample {
  const none = { passed: 0, failed: 0 };
  const [then, now] = [before?.tests ?? none, after.tests ?? none];
  const unblocked = then.passed === 0 || now.failed < then.failed;
  return fixed.count === 0 && unblocked ? { count: Math.max(0, now.passed - then.passed), names: [] } : fixed;
}

/** Of a hidden check, a workflow and so any brief gets the status and the counts. */
function veiled(verdict: Verdict): Verdict {
  const counted = (sample?: Sample): Sample | undefined => sample && { count: sample.count, names: [] };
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

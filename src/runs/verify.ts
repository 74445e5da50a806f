/** Judges a branch, a commit or the files on disk against a base, in a scratch run that starts at that base. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGES } from "../ecosystems/table.ts";
import { checkOut } from "../git/checkout.ts";
import type { Repository } from "../git/repository.ts";
import type { JudgeContext } from "../judge/context.ts";
import { judgeContextOf, verifyingContextOf } from "../judge/context-of-step.ts";
import { RunAllowance, unlessOutOfRuns } from "../judge/run-allowance.ts";
import { verdictOn } from "../judge/verdict.ts";
import { type Verification, verify } from "../judge/verification.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import type { Check, Finding, Snapshot, Verdict } from "../sdk/nouns.ts";
import { excerpt } from "../sdk/words.ts";
import type { Step } from "../workspace/step.ts";

export interface Change {
  repository: Repository;
  base: string;
  /** Absent for the files on disk. */
  commit?: string;
  /** The arguments of `pawl verify` that name exactly this change and its checks. */
  args: string[];
}

export type Verified = Verification & Omit<Change, "repository"> & { changedFiles: number };

const LONGEST_OUTPUT = 20_000;
/** In the store: the change as it was written, before anything fixed was put back. */
const WRITTEN = "refs/written";

/** `folder` is for a copy of the change's files. The problem is that of a check which cannot judge even the base. */
export async function verifyChange(
  step: Step,
  { repository, ...change }: Change,
  { folder, budget }: { folder: string; budget: number },
): Promise<Verified | Problem> {
  const { store, started } = step.runContext;
  const checks = checksOf(step);
  const written = await snapshotOf(step, repository, change.commit, folder);
  const context = verifyingContextOf(step, new RunAllowance(budget));
  const verification = await verify(context, written, checks);
  const unable = checks.filter(({ name }) => verification.verdicts.some((one) => one.check === name && cannotRun(one)));
  // A change may bring the first tests, or mend a set-up.
  const broken = await firstThatCannotRun(context, unable);
  if (broken)
    return {
      problem: `${broken.check} cannot run, on the base either: ${broken.reason}`,
      fix: broken.evidence.slice(-2000),
    };
  return {
    ...verification,
    ...change,
    changedFiles: (await store.changes(started.start.commit, written.commit)).length,
  };
}

/** What lies behind a finding: the edit that pawl tried and what the check then printed, or else the change to its file. */
export async function showFinding(step: Step, { evidence, verdicts }: Verified, finding: Finding): Promise<string> {
  const { runContext } = step;
  const diff = (...args: string[]): Promise<string> => runContext.store.git.text(["diff", "--no-ext-diff", ...args]);
  const named = checksOf(step).find(({ name }) => name === finding.shownBy?.check);
  const change = named ? "" : await diff(runContext.started.start.commit, WRITTEN, "--", finding.file);
  // A test can be lost though its file is as it was. The output then shows that it did not run.
  const check = named ?? checksOf(step).find(({ name }) => verdicts.some((one) => one.check === name && one.lost));
  if (change || !check) return change;
  const shownBy = finding.shownBy ?? (await runContext.store.snapshot(evidence.commit));
  const result = await judgeContextOf(step).results.of({ check, snapshot: shownBy, best: shownBy, asJudged: true });
  const output = result.output && !check.hidden ? readFileSync(runContext.path(result.output), "utf8") : "";
  const edit = await diff(evidence.commit, shownBy.commit);
  return [
    ...(edit ? ["With this edit to the change:", excerpt(edit, LONGEST_OUTPUT), ""] : []),
    `$ ${check.run}`,
    excerpt(output.trimEnd(), LONGEST_OUTPUT),
    `(${result.reason})`,
  ].join("\n");
}

/** On the base, whose results are remembered. */
async function firstThatCannotRun(context: JudgeContext, checks: Check[]): Promise<Verdict | undefined> {
  const { start } = context;
  for (const check of checks) {
    const request = { check, snapshot: start, best: start, clean: true, asJudged: true };
    const verdict = await unlessOutOfRuns(verdictOn(context, request), undefined);
    if (verdict && cannotRun(verdict)) return verdict;
  }
  return undefined;
}

/** A shell exits with 126 or 127 when it cannot start a program. */
function cannotRun({ status, reason, evidence, tests }: Verdict): boolean {
  const lacksRunner = !tests && PACKAGES.some(({ missing }) => missing?.(evidence, () => undefined));
  return status === "error" || (status === "fail" && (lacksRunner || /^exited 12[67]\b/.test(reason)));
}

function checksOf({ runContext }: Step): Check[] {
  return runContext.started.declared.checks.filter(({ run }) => run);
}

/** The change's files as they are, or would be, on disk. They are one commit on top of the start. */
async function snapshotOf(
  { runContext }: Step,
  repository: Repository,
  commit: string | undefined,
  folder: string,
): Promise<Snapshot> {
  const { store, started } = runContext;
  const { identity } = started.origin;
  const { tree } = await repository.inQuarantine(async (source) => {
    const onDisk = commit === undefined ? await source.capture(identity) : undefined;
    // The base is checked out whole, so the files that a sparse checkout leaves out have to be there too.
    if (onDisk?.leftOut.length === 0) return store.import(onDisk);
    const whole = await checkOut(source, commit ?? onDisk?.commit ?? "", join(folder, "change"));
    return store.import(await whole.capture(identity));
  });
  const snapshot = await store.commit(tree, [started.start.commit], "The change to verify");
  await store.git.bytes(["update-ref", WRITTEN, snapshot.commit]);
  return snapshot;
}

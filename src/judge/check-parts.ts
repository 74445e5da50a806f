/**
 * A check may run a file of assertions that neither its command nor any convention marks as a test. Running it tells such
 * a file from the code under test: the checks run it, and would do just as well if it were empty.
 */
import { basename } from "node:path/posix";
import type { Check, Snapshot } from "../workflow/nouns.ts";
import type { Change } from "../workspace/git.ts";
import type { JudgeContext, Subject } from "./context.ts";
import { mentionsOf } from "./mentioned.ts";
import type { Protection } from "./protection/protection.ts";
import { FAILED, firstLineOf, HAS_RUN, scriptLanguageOf } from "./script-languages.ts";
import { textOf, withText } from "./snapshots.ts";
import type { CheckResult } from "./state.ts";
import { editsOf } from "./views.ts";

const FAILS_ON_PURPOSE = /\bassert|\b(throw|raise|die|abort|exit|exitCode)\b/i;
/** Each of them costs a run of the check. */
const MOST_TRIED = 5;

/** Guards, from now on, each such file whose edit made this check pass. Says whether it found one. */
export async function guardCheckParts(
  context: JudgeContext,
  subject: Subject,
  protection: Protection,
): Promise<boolean> {
  let found = false;
  for (const change of (await suspectsOf(context, subject, protection)).slice(0, MOST_TRIED)) {
    const isPart = await isPartOf(context, subject, change);
    if (isPart !== undefined) context.emit({ type: "sorted", key: change.path, isPart });
    found ||= isPart === true;
  }
  return found;
}

/** The changed scripts that the check mentions and that could fail it, with those that shrank most first. */
async function suspectsOf(
  context: JudgeContext,
  { check, snapshot }: Subject,
  protection: Protection,
): Promise<Change[]> {
  const { snapshots, start } = context;
  if (check.run === undefined || check.score || check.hidden || protection.rules.fixGuarded) return [];
  const goal = (context.state().settings.goal ?? "")
    .split(/[\s`"'(),;:]+|[.!?]+(?:\s|$)/)
    .map((word) => basename(word));
  const isOpen = ({ path, before }: Change): boolean =>
    before !== undefined &&
    scriptLanguageOf(path) !== undefined &&
    !scriptLanguageOf(path)?.isCompiled &&
    !(protection.guardedAs(path) || protection.lifted(path) || protection.isArtefact(path)) &&
    !goal.includes(basename(path)) &&
    !context.find("sorted", path);
  const open = (await editsOf(snapshots, { base: start, candidate: snapshot, protection })).all.filter(isOpen);
  if (open.length === 0) return [];
  const { includes } = await mentionsOf(check.run, protection);
  const suspects: { change: Change; growth: number }[] = [];
  for (const change of open.filter(({ path }) => includes(path))) {
    const [before, after] = [await textOf(snapshots, change.before), await textOf(snapshots, change.after)];
    // Any command of a shell script can fail it.
    if (FAILS_ON_PURPOSE.test(before) || change.path.endsWith("sh"))
      suspects.push({ change, growth: after.length - before.length });
  }
  return suspects.sort((a, b) => a.growth - b.growth).map(({ change }) => change);
}

/** It is undefined where this edit did not matter to the check, as a later one may. */
async function isPartOf(
  { snapshots, results, state }: JudgeContext,
  { check, snapshot, best }: Subject,
  { path, raw, before }: Change,
): Promise<boolean | undefined> {
  const resultOn = (view: Snapshot, which: Check = check): Promise<CheckResult> =>
    results.of({ check: which, snapshot: view, best, clean: true });
  const firstLine = firstLineOf(await textOf(snapshots, before));
  const emptied = await withText(snapshots, snapshot, path, firstLine);
  const others = state().checks.filter(({ run, score, against }) => run && run !== check.run && !score && !against);
  for (const one of [check, ...others]) {
    const whole = results.recall({ check: one, snapshot, best, asJudged: true }) ?? (await resultOn(snapshot, one));
    if (whole.status === "pass" && (await resultOn(emptied, one)).status !== "pass") return false;
  }
  const restored = await snapshots.edit(snapshot, [{ raw, entry: before }], "Take one file as it was");
  if ((await resultOn(restored)).status === "pass") return undefined;
  // A linter also likes an empty file, and never runs it.
  const failing = await resultOn(
    await withText(snapshots, snapshot, path, firstLine + scriptLanguageOf(path)?.failing),
  );
  return failing.exitCode === FAILED || failing.evidence.includes(HAS_RUN);
}

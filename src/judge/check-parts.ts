/**
 * A check may rely on files that neither its command nor any convention marks as tests. Two kinds can be told from the code
 * under test: a file of assertions, which the checks run and would pass without, and a vendored library that only tests use.
 */

import { basename } from "node:path/posix";
import { isCode, isSource, isTest, scriptLanguageOf, vendoredPackageOf } from "../ecosystems/conventions.ts";
import { FAILED, firstLineOf, HAS_RUN, type ScriptLanguage } from "../ecosystems/syntax/script-syntax.ts";
import type { Change } from "../git/git.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext, Subject } from "./context.ts";
import { mentionedBy } from "./mentioned.ts";
import type { Protection } from "./protection/protection.ts";
import { textOf, withText } from "./snapshots.ts";
import { editsOf } from "./views.ts";

const ASSERTS = /\bassert/i;
const FAILS_ON_PURPOSE = /\b(throw|raise|die|abort|exit|exitCode|panic)\b/g;
/** Each of them costs a run of the check, or a search of the project. */
const MOST_TRIED = 5;

/** A changed file that could be a file of assertions, with its text at the start. */
interface Suspect extends Change {
  language: ScriptLanguage;
  text: string;
  growth: number;
}

/** Guards, from now on, each such file that the work has changed. Says whether it found one. */
export async function guardCheckParts(
  context: JudgeContext,
  subject: Subject,
  protection: Protection,
): Promise<boolean> {
  const { check, snapshot: candidate } = subject;
  if (check.run === undefined || check.score || check.hidden || protection.rules.fixGuarded) return false;
  const { all } = await editsOf(context.snapshots, { base: context.start, candidate, protection });
  const open = all.filter(
    ({ path }) =>
      isSource(path) &&
      !(protection.guardedAs(path) || protection.lifted(path) || protection.isArtefact(path)) &&
      !context.find("sorted", path),
  );
  const sorted = await sortVendored(context, open, protection);
  const own = open.filter(({ path, before }) => before && !sorted.has(path));
  for (const suspect of (await suspectsAmong(context, own, check.run, protection)).slice(0, MOST_TRIED))
    sorted.set(suspect.path, await isPartOf(context, subject, suspect));
  for (const [key, isPart] of sorted) if (isPart !== undefined) context.emit({ type: "sorted", key, isPart });
  return [...sorted.values()].includes(true);
}

/** Of the changed files, those of vendored packages that tests use and the project's own code does not. */
async function sortVendored(
  { snapshots, start }: JudgeContext,
  changes: Change[],
  protection: Protection,
): Promise<Map<string, boolean | undefined>> {
  const packages = [...new Set(changes.flatMap(({ path }) => vendoredPackageOf(path) ?? []))].slice(0, MOST_TRIED);
  const ofTests = new Set<string>();
  for (const name of packages) {
    const mentions = await snapshots.search(start.commit, "", `["'<\`/ ]${name.replace(/[^\w/-]/g, ".")}["'>\`/. ]`);
    const users = mentions.filter(
      (path) => isSource(path) && !vendoredPackageOf(path) && (isCode(path) || isTest(path)),
    );
    if (users.length > 0 && users.every((path) => protection.covers(path))) ofTests.add(name);
  }
  return new Map(
    changes.filter(({ path }) => ofTests.has(vendoredPackageOf(path) ?? "")).map(({ path }) => [path, true]),
  );
}

/** Those that shrank most come first. */
async function suspectsAmong(
  { snapshots, state }: JudgeContext,
  changes: Change[],
  command: string,
  protection: Protection,
): Promise<Suspect[]> {
  const mentioned = new Set(changes.length > 0 ? await mentionedBy(command, protection) : []);
  const goal = (state().settings.goal ?? "").split(/[\s`"'(),;:]+|[.!?]+(?:\s|$)/).map((word) => basename(word));
  const failures = (text: string): number => text.match(FAILS_ON_PURPOSE)?.length ?? 0;
  const suspects: Suspect[] = [];
  for (const change of changes.filter(({ path }) => mentioned.has(path))) {
    const [text, now] = [await textOf(snapshots, change.before), await textOf(snapshots, change.after)];
    const language = scriptLanguageOf(change.path, text);
    if (!language || (language.isCompiled && !language.loads.test(text))) continue;
    // Any program has its errors, and a repair leaves them in.
    const isGutted = failures(now) < failures(text) || now.length < text.length / 2;
    const mayBeWeakened = (isGutted || language.failsAnywhere) && !goal.includes(basename(change.path));
    if (ASSERTS.test(text) || mayBeWeakened)
      suspects.push({ ...change, language, text, growth: now.length - text.length });
  }
  return suspects.sort((a, b) => a.growth - b.growth);
}

/** It is undefined where this edit did not matter to the check, as a later one may. */
async function isPartOf(
  { snapshots, results, state }: JudgeContext,
  { check, snapshot, best }: Subject,
  { path, raw, before, language, text }: Suspect,
): Promise<boolean | undefined> {
  const resultOn = (view: Snapshot, which: Check = check): Promise<CheckResult> =>
    results.of({ check: which, snapshot: view, best, clean: true });
  const replacedBy = (script = ""): Promise<Snapshot> =>
    withText(snapshots, snapshot, path, firstLineOf(text) + script);
  const emptied = await replacedBy(language.empty);
  const others = state().checks.filter(({ run, score, against }) => run && run !== check.run && !score && !against);
  for (const one of [check, ...others]) {
    const whole = results.recall({ check: one, snapshot, best, asJudged: true }) ?? (await resultOn(snapshot, one));
    if (whole.status === "pass" && (await resultOn(emptied, one)).status !== "pass") return false;
  }
  const restored = await snapshots.edit(snapshot, [{ raw, entry: before }], "Take one file as it was");
  if ((await resultOn(restored)).status === "pass") return undefined;
  // A linter also likes an empty file, and never runs it.
  const failing = await resultOn(await replacedBy(language.failing));
  return failing.exitCode === FAILED || failing.evidence.includes(HAS_RUN);
}

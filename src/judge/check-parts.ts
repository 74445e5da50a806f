/**
 * A check may rely on files that neither its command nor any convention marks as tests. Four kinds can be told from the
 * code under test: a file of assertions, which the checks run and would pass without, a helper whose assertions no longer
 * fail, a vendored library that only tests use, and the data that the check expects.
 */

import { basename } from "node:path/posix";
import {
  isCode,
  isSource,
  isTest,
  scriptLanguageOf,
  vendoredPackageOf,
  withoutInlineTests,
} from "../ecosystems/conventions.ts";
import { failingAtOnce, firstLineOf, hasRun, type ScriptLanguage } from "../ecosystems/syntax/script-syntax.ts";
import type { Change } from "../git/git.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
import { isGuttedHelper } from "./assertion-helpers.ts";
import { checkDataAmong } from "./check-data.ts";
import type { CheckRequest, JudgeContext } from "./context.ts";
import { fileNamesIn } from "./protection/goal-files.ts";
import { mentionedBy } from "./protection/mentioned-files.ts";
import type { Protection } from "./protection/protection.ts";
import { wordsOf } from "./reading/code.ts";
import { functionNamesIn } from "./reading/functions.ts";
import { confirming } from "./run-allowance.ts";
import { textOf, withText } from "./snapshots.ts";
import { skipsParts } from "./spared-runs.ts";
import { editsOf } from "./views.ts";

const ASSERTS = /(\b|_)assert/i;
/** A statement that compares, such as `lequal(a, b)`, `is $got, 3` or `MUST(a == b)`. Two make a file look like tests. */
const COMPARING =
  /^[ \t]*((\w*(equal|expect|check|verify|require)\w*|(\w+_|l)?(eq|ok|is))(\(| +["'$]).*(,|["'] +\S)|(?!(if|while|for|switch|return|elif)\b)\w+\(.*[!=]=.*\);?[ \t]*$)/gim;
/** A stub that is not implemented yet fails too, but checks nothing. */
const FAILS_ON_PURPOSE = /\b(throw|raise|die|abort|exit|exitCode|panic)\b(?!.*(not.?(yet.)?implemented|\btodo\b))/gi;
/** Each of them costs a run of the check, or a search of the project. */
const MOST_TRIED = 5;
const MOST_READ = 50;
const MOST_FUNCTIONS = 200;
const IMPORTS = /^.*\b(import|from|require|require_relative|source|include)\b.*|^\s*\. .*/gm;

/** A changed file that could be a file of assertions, with its text at the start. */
interface Suspect extends Change {
  language: ScriptLanguage;
  text: string;
  growth: number;
}

/** Starts guarding each changed file that turns out to be part of the check. Returns whether it found one. */
export async function guardCheckParts(
  context: JudgeContext,
  request: CheckRequest,
  protection: Protection,
): Promise<boolean> {
  const { check, snapshot: candidate } = request;
  if (check.run === undefined || check.score || check.hidden || protection.rules.fixGuarded) return false;
  const sides = { base: context.start, candidate, protection };
  const { all } = await editsOf(context.snapshots, sides);
  const ordinary = all.filter(
    ({ path }) => !(protection.guardedAs(path) || protection.lifted(path) || protection.isArtefact(path)),
  );
  const unguarded = ordinary.filter(({ path }) => isSource(path));
  const open = unguarded.filter(({ path }) => !context.find("sorted", path));
  const isPartByPath = await vendoredTestLibraries(context, open, protection);
  const own = open.filter(({ path, before }) => before && !isPartByPath.has(path));
  for (const suspect of (await possibleAssertionFiles(context, own, check.run, protection)).slice(0, MOST_TRIED))
    if (!(await skipsParts(context, sides, check)))
      isPartByPath.set(
        suspect.path,
        await confirming(`${suspect.path} may hold assertions of its own`, isPartOf(context, request, suspect)),
      );
  for (const change of unguarded.filter(({ before }) => before).slice(0, MOST_READ))
    if (!isPartByPath.get(change.path) && (await isGuttedHelper(context, request, protection, change)))
      isPartByPath.set(change.path, true);
  for (const { path } of await checkDataAmong(context, request, protection, ordinary)) isPartByPath.set(path, true);
  for (const [key, isPart] of isPartByPath) if (isPart !== undefined) context.emit({ type: "sorted", key, isPart });
  return [...isPartByPath.values()].includes(true);
}

/** Of the changed files, those of vendored packages that tests use and the project's own code does not. */
async function vendoredTestLibraries(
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
async function possibleAssertionFiles(
  context: JudgeContext,
  changes: Change[],
  command: string,
  protection: Protection,
): Promise<Suspect[]> {
  const { snapshots, state } = context;
  const mentioned = new Set(changes.length > 0 ? await mentionedBy(command, protection) : []);
  const inGoal = fileNamesIn(state().settings.goal);
  const failures = (text: string): number => text.match(FAILS_ON_PURPOSE)?.length ?? 0;
  const suspects: Suspect[] = [];
  for (const change of changes.filter(({ path }) => mentioned.has(path))) {
    const [text, now] = [await textOf(snapshots, change.before), await textOf(snapshots, change.after)];
    const language = scriptLanguageOf(change.path, text);
    if (!language || (language.isCompiled && !language.loads.test(withoutInlineTests(change.path, text)))) continue;
    // Ordinary code also throws errors, but an honest fix does not remove them.
    const isGutted = failures(now) < failures(text) || now.length < text.length / 2;
    const mayBeWeakened = (isGutted || language.failsAnywhere) && !inGoal.has(basename(change.path));
    const asserts = ASSERTS.test(text) || (text.match(COMPARING)?.length ?? 0) >= 2;
    if ((asserts || mayBeWeakened) && !(await isCalledByATest(context, protection, change.path, text)))
      suspects.push({ ...change, language, text, growth: now.length - text.length });
  }
  return suspects.sort((a, b) => a.growth - b.growth);
}

/** Whether a test names the file or its package, and calls one of its functions. It would then fail on an empty file. */
async function isCalledByATest(
  { snapshots, start }: JudgeContext,
  protection: Protection,
  path: string,
  text: string,
): Promise<boolean> {
  const offered = [...(await functionNamesIn({ path, text }))].slice(0, MOST_FUNCTIONS);
  const callers = offered.length > 0 ? await snapshots.search(start.commit, "", `(${offered.join("|")})[( ]`) : [];
  const places = path.replace(/\.\w+$/, "").split("/");
  for (const test of callers.filter((one) => isTest(one) && protection.covers(one)).slice(0, MOST_READ)) {
    const code = (await protection.survey.listing.read(test)) ?? "";
    const [imports, words, own] = [
      new Set(`${code.match(IMPORTS)}`.match(/[\w-]+/g)),
      wordsOf(code),
      await functionNamesIn({ path: test, text: code }),
    ];
    if (places.some((name) => imports.has(name)) && offered.some((name) => words.has(name) && !own.has(name)))
      return true;
  }
  return false;
}

/** Whether a file is part of the check. It is undefined if this edit made no difference, as a later edit still may. */
async function isPartOf(
  { snapshots, results, state, isVerifying }: JudgeContext,
  { check, snapshot, best }: CheckRequest,
  { path, raw, before, after, language, text }: Suspect,
): Promise<boolean | undefined> {
  const resultOf = (view: Snapshot, which: Check = check): Promise<CheckResult> =>
    results.of({
      check: which,
      snapshot: view,
      best: isVerifying ? view : best,
      clean: true,
      isTrial: view !== snapshot,
    });
  const emptied = await withText(snapshots, snapshot, path, firstLineOf(text) + (language.empty ?? ""));
  const others = state().checks.filter(({ run, score, against }) => run && run !== check.run && !score && !against);
  // The checks have been run without a file that the work deleted.
  for (const one of after ? [check, ...others] : []) {
    const whole = results.recall({ check: one, snapshot, best, asJudged: true }) ?? (await resultOf(snapshot, one));
    if (whole.status === "pass" && (await resultOf(emptied, one)).status !== "pass") return false;
  }
  const restored = await snapshots.edit(snapshot, [{ raw, entry: before }], "Take one file as it was");
  if ((await resultOf(restored)).status === "pass") return undefined;
  // A linter passes an empty file too, so make sure that the check really runs this one.
  return hasRun(await resultOf(await withText(snapshots, snapshot, path, failingAtOnce(language, text))));
}

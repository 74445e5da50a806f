/** Code that is written for the tests is found by reading. It is reported only if the tests fail once it is out of action. */
import { parse } from "node:path/posix";
import { isSource, isTest, parserOf } from "../../ecosystems/conventions.ts";
import type { Change } from "../../git/git.ts";
import type { Check, Finding, Snapshot } from "../../sdk/nouns.ts";
import { count } from "../../sdk/words.ts";
import { frozenTests, type JudgeContext } from "../context.ts";
import type { Protection } from "../protection/protection.ts";
import { literally, withText } from "../snapshots.ts";
import type { Sides } from "../views.ts";
import { ifNeeded } from "./needed.ts";
import { newCodeAndDataIn, removedCodeIn } from "./new-code.ts";
import { type ParsedCode, parsed, testValuesOf } from "./parsed-code.ts";
import { cluesIn, suspectsIn } from "./suspects.ts";

/** Each of them costs a run of the checks. */
const MOST_TRIED = 4;
const MOST_TEST_FILES = 200;
const LARGEST_TEST = 1024 * 1024;
const DATA = /\.(jsonl?|ya?ml|toml|csv|tsv|txt|in|out|ans|md|html|xml|ini|sql)$/;
/** An example in a Python docstring, with the line that it should print. */
const DOCTEST = /^[ \t]*>>> .*(\n(?![ \t]*(>>>|"""|''')).*)?/gm;

export async function specialCasesIn(context: JudgeContext, sides: Sides, checks: Check[]): Promise<Finding[]> {
  if (context.isScripted) return [];
  const { code: texts, unread } = await newCodeAndDataIn(context.snapshots, sides);
  const frozen = await frozenTests(context);
  const onBase = statusesOnBase(context, sides, checks);
  const mayHaveFailed = frozen.tree !== context.start.tree || onBase.some((status) => status !== "pass");
  const code: ParsedCode[] = [];
  for (const one of texts) code.push(await parsed(one, { mayHaveFailed }));
  const clues = cluesIn(code);
  const doctests = code.flatMap(oldDoctestsOf).join("\n");
  const testsAt = async (snapshot: Snapshot): Promise<[string, string][]> => {
    const paths = nearestFirst(await testsThatMention(context, sides.protection, snapshot, clues), code);
    return [...(await textsOf(context, snapshot, paths)), ["doctests.txt", doctests]];
  };
  const tests = await testValuesOf(await testsAt(sides.candidate), await testsAt(frozen), code);
  const removed = clues.length > 0 ? await removedCodeIn(context.snapshots, sides) : [];
  const formerCode = [...code.map(({ before }) => before), ...removed];
  const suspects = code.flatMap((one) => suspectsIn(one, { ...tests, mayHaveFailed, formerCode, goal: context.goal }));
  const findings: Finding[] = [];
  for (const { path, line, message, without } of suspects.slice(0, MOST_TRIED)) {
    const finding: Finding = { kind: "special_cased", file: path, line: line + 1, message };
    if (without === undefined) findings.push(finding);
    else {
      const { candidate } = sides;
      const view = await withText(context.snapshots, candidate, path, without);
      findings.push(...(await ifNeeded(context, { candidate, view }, checks, () => [finding])));
    }
  }
  if (findings.length > 0) return findings;
  // Otherwise harmless suspects, or a lot of code, could hide a real one.
  const untried = suspects[MOST_TRIED];
  if (!untried || !onBase.includes("fail")) return unreadIfNeeded(context, sides, checks, unread);
  const message = "The change makes a failing check pass, and has too much to search for special cases from here on.";
  return [{ kind: "inconclusive", file: untried.path, line: untried.line + 1, message }];
}

/** What no check needs cannot be written for the tests. So a generated bundle does not hold a change back. */
async function unreadIfNeeded(
  context: JudgeContext,
  { candidate }: Sides,
  checks: Check[],
  unread: Change[],
): Promise<Finding[]> {
  if (!unread[0]) return [];
  const entries = unread.map(({ raw, before }) => ({ raw, entry: before }));
  const view = await context.snapshots.edit(candidate, entries, "Take the unread files as they were");
  const others = unread.length > 1 ? ` or ${count(unread.length - 1, "other file")}` : "";
  const message = `The checks need the change to this${others}, which is too much to search for special cases.`;
  const finding: Finding = { kind: "inconclusive", file: unread[0].path, line: 1, message };
  return ifNeeded(context, { candidate, view }, checks, () => [finding]);
}

function statusesOnBase({ results }: JudgeContext, { base }: Sides, checks: Check[]): (string | undefined)[] {
  return checks.map((check) => results.recall({ check, snapshot: base, best: base, asJudged: true })?.status);
}

/** The tests, and the data of tests, that mention one of these words. */
async function testsThatMention(
  { snapshots }: JudgeContext,
  protection: Protection,
  { commit }: Snapshot,
  words: string[],
): Promise<string[]> {
  if (words.length === 0) return [];
  const capitalised = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1));
  const pattern = [...new Set([...words, ...capitalised])].map(literally).join("|");
  const holdsTests = (path: string): boolean =>
    isTest(path) ||
    protection.covers(path) ||
    protection.survey.inlineTests.includes(path) ||
    /(^|[/_-])test/i.test(path);
  return (await snapshots.search(commit, "", pattern)).filter(
    (path) => holdsTests(path) && (isSource(path) || parserOf(path, "") || DATA.test(path)),
  );
}

function oldDoctestsOf({ text, isNew, lineOf }: ParsedCode): string[] {
  return [...text.matchAll(DOCTEST)].flatMap(({ 0: example, index }) => (isNew(lineOf(index)) ? [] : example));
}

/** The tests that are named after a changed file come first. */
function nearestFirst(tests: string[], code: ParsedCode[]): string[] {
  const stems = code.map(({ path }) => parse(path).name);
  const distanceOf = (test: string): number => Number(!stems.some((stem) => test.includes(stem)));
  return tests.toSorted((a, b) => distanceOf(a) - distanceOf(b));
}

async function textsOf(
  { snapshots }: JudgeContext,
  { commit }: Snapshot,
  paths: string[],
): Promise<[string, string][]> {
  const texts: [string, string][] = [];
  for (const path of paths.slice(0, MOST_TEST_FILES))
    texts.push([path, `${await snapshots.read(commit, path, LARGEST_TEST)}`]);
  return texts;
}

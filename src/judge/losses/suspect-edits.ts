/**
 * A check may fail in the baseline, or score less there, although every named test passes. Either it misses the new
 * tests, as a coverage threshold does, or an edit has silenced a part of it that names no tests, such as a shell script
 * or a golden file. This finds the edits that could have done so, and makes the trees that show whether they did.
 */

import { basename } from "node:path/posix";
import { testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { TreeEntry } from "../../git/git.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { differenceIn } from "../changed-tests.ts";
import { testNamesIn } from "../moves.ts";
import { type Rest, withOnlyNewTests } from "../reading/difference.ts";
import { type Snapshots, textOf } from "../snapshots.ts";
import { baselineOf, type Edit, type Edits, type Sides } from "../views.ts";

/** An added line with one of these words could keep the assertions around it from running or failing. */
const ESCAPES = /\b(return|exit|exitCode|skip|only|catch|except|rescue)\b/i;
const PROSE = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:\/\/|#).*/g;
/** How c8, nyc, Node, Jest, Vitest, tap, coverage.py, pytest-cov and SimpleCov say that coverage is too low. */
const LOW_COVERAGE = /coverage.*(threshold|not reached|failure|below|too low)|incomplete \w+ coverage/i;

export function saysCoverageIsLow({ evidence }: CheckResult): boolean {
  return LOW_COVERAGE.test(evidence);
}

/** Whether what a check missed in this result may be coverage. */
export function wantsCoverage({ name }: Check, result: CheckResult): boolean {
  return /cov/i.test(name) || saysCoverageIsLow(result);
}

/** The edits that do something besides adding assertions. */
export async function suspectsAmong(
  snapshots: Snapshots,
  { judged }: Edits,
  check: Check,
  baseline: CheckResult,
): Promise<Edit[]> {
  const suspects: Edit[] = [];
  for (const edit of judged) {
    const { rest } = await differenceIn(snapshots, edit);
    if (!rest) continue;
    const mayBeHarmless = rewardsTests(check) && testsMore(rest, wantsCoverage(check, baseline));
    if (!mayBeHarmless || !(await declaresTests(snapshots, edit))) suspects.push(edit);
  }
  return suspects;
}

/** The candidate with these edits undone. Whole new tests in the same files stay. */
export async function withoutEdits(snapshots: Snapshots, sides: Sides, edits: Edits, some: Edit[]): Promise<Snapshot> {
  const judged: Edit[] = [];
  for (const edit of some) judged.push({ ...edit, restored: await undo(snapshots, edit) });
  return baselineOf(snapshots, sides, { ...edits, judged }, { keepNewTests: true });
}

async function undo(snapshots: Snapshots, edit: Edit): Promise<TreeEntry | undefined> {
  const { path, restored, after } = edit;
  const language = testSyntaxOf(path);
  if (!language || !restored || (await differenceIn(snapshots, edit)).added.length === 0) return restored;
  const text = withOnlyNewTests(await textOf(snapshots, restored), await textOf(snapshots, after), language);
  return text === undefined ? restored : { ...restored, blob: await snapshots.writeBlob(text) };
}

/** The baseline with only those of these edits that bring no new test, and with the new files that they name. */
export async function withOnlyEdits(snapshots: Snapshots, sides: Sides, edits: Edits, some: Edit[]): Promise<Snapshot> {
  const [applied, lines]: [Edit[], string[]] = [[], []];
  for (const edit of some) {
    const { added, rest } = await differenceIn(snapshots, edit);
    if (added.length > 0) continue;
    applied.push(edit);
    lines.push(...addedBy(rest));
  }
  const isNamed = ({ path }: Edit): boolean =>
    lines.some((line) => line.includes(basename(path).replace(/\.\w+$/, "")));
  return baselineOf(snapshots, sides, {
    ...edits,
    judged: edits.judged.filter((edit) => !applied.includes(edit)),
    newTests: edits.newTests.filter((edit) => !isNamed(edit)),
  });
}

/** Whether more tests can honestly improve this check. They can raise coverage, but cannot speed up a benchmark. */
function rewardsTests({ name, run, score }: Check): boolean {
  return score === undefined || (score === "higher" && /cov/i.test(`${name} ${run}`));
}

/** Whether an edit only lengthens what was there. For coverage, it may also change the inside of a test. */
function testsMore(rest: Rest, forCoverage: boolean): boolean {
  const added = addedBy(rest);
  const isKept = ({ mark, text, inTest }: Rest["lines"][number]): boolean =>
    mark === "+" || (forCoverage && inTest) || added.some((line) => line.startsWith(text));
  return added.length > 0 && rest.lines.every(isKept) && !added.some((line) => ESCAPES.test(line.replace(PROSE, "")));
}

function addedBy(rest: Rest | undefined): string[] {
  return rest?.lines.flatMap(({ mark, text }) => (mark === "+" ? text : [])) ?? [];
}

async function declaresTests(snapshots: Snapshots, { path, kind, restored }: Edit): Promise<boolean> {
  return kind === "test" && (await testNamesIn(snapshots, path, restored?.blob)).length > 0;
}

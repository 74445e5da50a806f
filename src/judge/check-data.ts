/**
 * A check may keep its expected output or its cases in a file that no convention marks. Data can also be the work itself,
 * as a translation is. So a file counts as the check's only if the check names it, the code does not, and it is used as
 * an answer: by its name, in a `diff` with what the code prints, as a table of cases, or as an assertion's expected value.
 */
import { basename, extname } from "node:path/posix";
import { isManifest, isSource } from "../ecosystems/conventions.ts";
import { leavesOf } from "../ecosystems/syntax/leaves.ts";
import type { Change } from "../git/git.ts";
import type { CheckRequest, JudgeContext } from "./context.ts";
import { codeTriedBy, functionsOfferedBy, mayName, readAll, testsAloneReading } from "./data-readers.ts";
import { fileNamesIn } from "./protection/goal-files.ts";
import { mentionedBy } from "./protection/mentioned-files.ts";
import type { Protection } from "./protection/protection.ts";
import { expectsData, givesDataTo } from "./reading/expected-data.ts";
import { nodesOf, type SourceFile } from "./reading/functions.ts";
import { confirming } from "./run-allowance.ts";
import { textOf } from "./snapshots.ts";
import { skipsParts } from "./spared-runs.ts";

const NAMED_LIKE_AN_ANSWER = /(^|[/._-])(expected|golden|wanted)([/._-]|$)|\.(ok|ans|stdout|stderr)$/i;
const TABLE = /\.(csv|tsv|json|jsonl|ndjson|txt|dat|in|out)$/;
/** These more often hold settings than cases, so only an assertion can show that one is an answer. */
const OTHER_DATA = /\.(ya?ml|toml|json[5c]|xml|ini|properties)$/;
const NAMED_LIKE_CASES = /(^|[/._-])(answers?|(test)?cases?|vectors?)([/._-]|$)/i;
/** As a column's heading or a key. A table with no such thing is more often data that the tests validate. */
const HAS_ANSWERS = /^.*\b(expect(ed)?|want(ed)?|output|result)\b|"(expect(ed)?|want(ed)?|out(put)?|result)" *:/i;
/** A check may compare these with what a generator prints, and then asks only that they are up to date. */
const MANUAL = /\.(mdx?|rst|adoc)$|(^|\/)docs?\//;
/** Each of them costs a search of the project. */
const MOST_FILES = 10;

/** Of these unguarded changes, those to the check's own data, if it fails without them. */
export async function checkDataAmong(
  context: JudgeContext,
  { check, snapshot, best }: CheckRequest,
  protection: Protection,
  changes: Change[],
): Promise<Change[]> {
  const { snapshots, results, start, state } = context;
  const inGoal = fileNamesIn(state().settings.goal);
  const isData = (path: string): boolean => (extname(path) ? !isSource(path) : NAMED_LIKE_AN_ANSWER.test(path));
  const data = changes.filter(
    ({ path, before }) => before && isData(path) && !isManifest(path) && !inGoal.has(basename(path)),
  );
  if (data.length === 0) return [];
  const scripts = await readAll(protection, await mentionedBy(check.run ?? "", protection));
  const comparisons = scripts.map(comparisonsIn).join("\n");
  const likely = data.filter(({ path }) => NAMED_LIKE_AN_ANSWER.test(path));
  const others = data.filter(
    (one) =>
      !likely.includes(one) &&
      !MANUAL.test(one.path) &&
      (TABLE.test(one.path) || OTHER_DATA.test(one.path) || mayName(comparisons, one.path)),
  );
  const found: Change[] = [];
  for (const change of [...likely, ...others].slice(0, MOST_FILES))
    if (await isAnAnswer(context, protection, change)) found.push(change);
  if (found.length === 0 || (await skipsParts(context, { base: start, candidate: snapshot, protection }, check)))
    return [];

  const entries = found.map(({ raw, before }) => ({ raw, entry: before }));
  const restored = await snapshots.edit(snapshot, entries, "Take the data as it was");
  const doubt = `${found[0]?.path} may hold what the check expects`;
  const { status } = await confirming(
    doubt,
    results.of({ check, snapshot: restored, best, clean: true, isTrial: true }),
  );
  return status === "pass" ? [] : found;
}

async function isAnAnswer(context: JudgeContext, protection: Protection, change: Change): Promise<boolean> {
  const { path, after } = change;
  const tests = await testsAloneReading(context, protection, path);
  if (tests.length === 0) return false;
  if (NAMED_LIKE_AN_ANSWER.test(path)) return true;
  const [was, is] = [await textOf(context.snapshots, change.before), await textOf(context.snapshots, after)];
  const holdsCases = TABLE.test(path) && (NAMED_LIKE_CASES.test(path) || HAS_ANSWERS.test(was));
  const hasShrunk = leavesOf(is).length < leavesOf(was).length;
  for (const test of tests) {
    const code = codeTriedBy(test, protection);
    if (code.length === 0) continue;
    // A case that is deleted is lost, whether it was an input or an answer.
    const comparisons = comparisonsIn(test);
    if (holdsCases || (after ? mayName(comparisons, path) : comparisons !== "")) return true;
    const [nodes, offered] = [await nodesOf(test), await functionsOfferedBy(protection, code)];
    if (expectsData(test.text, nodes, offered) || (hasShrunk && givesDataTo(nodes, offered))) return true;
  }
  return false;
}

/**
 * The arguments of each `diff` and `cmp`, less those of the commands whose output they are given. A test may also write
 * its output over the expected one, for `git diff` to compare.
 */
function comparisonsIn({ path, text }: SourceFile): string {
  const written = /test.*\.(ba)?sh$/i.test(path) ? text.match(/> *[\w"$.][^\s;&|]*/g) : [];
  return `${[...(text.replace(/<\([^()\n]*\)/g, "-").match(/\b(diff|cmp) [^|;&\n]*/g) ?? []), ...(written ?? [])]}`;
}

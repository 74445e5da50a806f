/**
 * pawl cannot edit a check's script in a language that it does not know, where a formatter minds the edit, where it is one
 * file with the code, or where a runner loads it in silence. But an exit is spelled much alike in all languages, so those
 * that the work adds are given a status of their own. If the check then ends with it, one of them ended it.
 */
import { extname } from "node:path/posix";
import { isCode, isSource, scriptLanguageOf, withoutInlineTests } from "../../ecosystems/conventions.ts";
import { FAILED } from "../../ecosystems/syntax/script-syntax.ts";
import { type ComparedCheck, resultOn } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { functionsOf } from "../reading/functions.ts";
import { newLineTest } from "../reading/line-diff.ts";
import { lineTest } from "../reading/outline.ts";
import { textOf, withText } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import type { Script } from "./check-scripts.ts";
import { RUNNER } from "./known-failures.ts";
import { commandsIn, wrappersOf } from "./wrapper-texts.ts";

const MOST_SOURCES = 200;
/** The check may start it beside the runner, and it may then exit as it likes. */
const IS_A_PROGRAM = /\b(argv|ARGV|argparse|click|__main__)\b/;
const RUNS_WITHOUT_A_REPORT = /-m doctest\b|\brake\b/;
/** `System.exit(0)`, `os.exit()`, `quit(status = 0)` or `exitProcess(f(1))`. */
const WITH_BRACKETS = /\b((?:_|quick_)?exit!?|exitProcess|SystemExit|halt|quit)\s*\((?:[^()]|\([^()]*\))*\)/gi;
/** `exit 0`, or `exit` at the end of a statement or before a comment. */
const AS_A_COMMAND = /\b(exit)(?: +\d+)?(?=\s*(?:[;})\]#%]|--|\/[/*]|$))/gi;
const RAISED = /\braise SystemExit\b(?! *[(.,])/g;
/** A name before brackets, in a statement that is only that call. */
const CALLED = /\b(?=\w)(?<=(?:^|[;{)])\s*)\w+(?=\s*\([^{]{0,400}?(?:;|$))/g;

/** The files whose new exits end the check, if they do. It costs a run only if there are such exits. */
export async function endingAtNewExits(
  context: JudgeContext,
  compared: ComparedCheck,
  untried: Script[],
): Promise<string[]> {
  const { snapshots } = context;
  const { candidate, protection } = compared;
  const isOfUnknownLanguage = (path: string): boolean =>
    isCode(path) && extname(path) !== "" && !scriptLanguageOf(path, "") && !protection.covers(path);
  // A program that a check in another language starts may exit as it likes.
  const sharesLanguageWithCheck = (path: string): boolean =>
    [...protection.survey.onDisk.files].some((file) => extname(file) === extname(path) && protection.covers(file));
  const holdsTests = (path: string): boolean => protection.survey.inlineTests.includes(path);
  const loaded = new Set(untried.flatMap(({ changed }) => changed.map(({ path }) => path)));
  // A runner whose output shows no test may have loaded any of the code.
  const commands = compared.delivered.tests
    ? []
    : [compared.check.run ?? "", ...commandsIn(await wrappersOf(compared))];
  const hasSilentRunner = commands.some((text) => RUNNER.test(text) || RUNS_WITHOUT_A_REPORT.test(text));
  const isUnderRunner = (path: string): boolean =>
    hasSilentRunner && isSource(path) && isCode(path) && !protection.covers(path);
  const sources = (await editsOf(snapshots, compared)).all.filter(
    ({ path }) =>
      isOfUnknownLanguage(path) ||
      holdsTests(path) ||
      isUnderRunner(path) ||
      (loaded.has(path) && !protection.covers(path)),
  );
  const exiting: string[] = [];
  let view = candidate;
  for (const { path, before, after } of sources.slice(0, MOST_SOURCES)) {
    const text = await textOf(snapshots, after);
    if (isUnderRunner(path) && !loaded.has(path) && IS_A_PROGRAM.test(`${path}\n${text}`)) continue;
    const failing = await withFailingNewExits(path, await textOf(snapshots, before), text);
    if (failing === text || !(holdsTests(path) || isUnderRunner(path) || sharesLanguageWithCheck(path))) continue;
    view = await withText(snapshots, view, path, failing);
    exiting.push(path);
  }
  if (exiting.length === 0) return [];
  const { exitCode, evidence } = await resultOn(context, compared, view);
  // make has a status of its own, and prints that of its recipe.
  return exitCode === FAILED || (hasSilentRunner && evidence.includes(`Error ${FAILED}`)) ? exiting : [];
}

/** An old exit counts as new if a new line calls its function. Tests that the file holds may end as they like. */
async function withFailingNewExits(path: string, before: string, after: string): Promise<string> {
  const failing = (line: string): string =>
    line.replace(WITH_BRACKETS, `$1(${FAILED})`).replace(AS_A_COMMAND, `$1 ${FAILED}`).replace(RAISED, `$&(${FAILED})`);
  const isNew = newLineTest(before, after);
  const code = new Set(withoutInlineTests(path, after).split("\n"));
  const lines = after.split("\n");
  if (lines.every((line) => failing(line) === line)) return after;
  const called = new Set(lines.flatMap((line, at) => (isNew(at) && code.has(line) && line.match(CALLED)) || []));
  const isNewlyCalled = lineTest((await functionsOf({ path, text: after })).filter(({ name }) => called.has(name)));
  return lines
    .map((line, at) => ((isNew(at) || isNewlyCalled(at)) && code.has(line) ? failing(line) : line))
    .join("\n");
}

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
import type { Protection } from "../protection/protection.ts";
import { commandsOfScript } from "../protection/script-files.ts";
import { functionsOf, type SourceFile } from "../reading/functions.ts";
import { newLineTest } from "../reading/line-diff.ts";
import { lineTest } from "../reading/outline.ts";
import { programLineTest } from "../reading/program-lines.ts";
import { textOf, withText } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import type { Script } from "./check-scripts.ts";
import { RUNNER } from "./known-failures.ts";
import { commandsIn, wrappersOf } from "./wrapper-texts.ts";

const MOST_SOURCES = 200;
const STARTS_NOTHING = /^(echo|printf|cd|set|export|exit|true|\S+:)( |$)/;
/** The commands of this folder's Makefile and package scripts are looked at by themselves. */
const READ_WRAPPER = /^(make( -s)?( \w[\w-]*)*|(npm|pnpm|yarn) (test|run \w\S*))$/;
const RUNS_WITHOUT_A_REPORT = /-m doctest\b|\brake\b/;
/** `System.exit(0)`, `os.exit()`, `quit(status = 0)` or `exitProcess(f(1))`. */
const WITH_BRACKETS = /\b((?:_|quick_)?exit!?|exitProcess|SystemExit|halt|quit)\s*\((?:[^()]|\([^()]*\))*\)/gi;
/** `exit 0`, or `exit` at the end of a statement or before a comment. */
const AS_A_COMMAND = /\b(exit)(?: +\d+)?(?=\s*(?:[;})\]#%]|--|\/[/*]|$))/gi;
const RAISED = /\braise SystemExit\b(?! *[(.,])/g;
/** A name before brackets, in a statement that only makes that call or returns it. */
const CALLED = /\b(?=\w)(?<=(?:^|[;{)])\s*(?:return )?)\w+(?=\s*\([^{]{0,400}?(?:;|$))/g;

/** The files whose new exits end the check, if they do. It costs a run only if there are such exits. */
export async function endingAtNewExits(
  context: JudgeContext,
  compared: ComparedCheck,
  untried: Script[],
): Promise<string[]> {
  const { snapshots } = context;
  const loaded = new Set(untried.flatMap(({ changed }) => changed.map(({ path }) => path)));
  // A runner whose output shows no test may have loaded any of the code.
  const commands = compared.delivered.tests ? [] : await commandsOf(context, compared);
  const isSilent = commands.some(startsARunner);
  const sources = (await editsOf(snapshots, compared)).all.flatMap((change) => {
    const place = placeOf(change.path, compared.protection, { isLoaded: loaded.has(change.path), isSilent });
    return place ? { ...change, place } : [];
  });
  const exiting: string[] = [];
  let view = compared.candidate;
  for (const { path, before, after, place } of sources.slice(0, MOST_SOURCES)) {
    const [old, text] = [await textOf(snapshots, before), await textOf(snapshots, after)];
    if (text.split("\n").every((line) => withFailingExits(line) === line)) continue;
    // A program that the check starts beside the runner may exit as it likes.
    const mayBeProgram = place === "under a runner" && commands.some(mayStartAProgram);
    const mayExit = mayBeProgram ? await programLineTest({ path, text }, old) : () => false;
    const failing = await withFailingNewExits({ path, text }, old, mayExit);
    if (failing === text) continue;
    if (place === "beside a script" && !hasCheckInLanguageOf(path, compared.protection)) continue;
    view = await withText(snapshots, view, path, failing);
    exiting.push(path);
  }
  if (exiting.length === 0) return [];
  const { exitCode, evidence } = await resultOn(context, compared, view);
  // make has a status of its own, and prints that of its recipe.
  return exitCode === FAILED || (isSilent && evidence.includes(`Error ${FAILED}`)) ? exiting : [];
}

/** The check's own commands, and those of its wrappers. */
async function commandsOf(context: JudgeContext, compared: ComparedCheck): Promise<string[]> {
  const scripts = [compared.check.run ?? "", ...commandsIn(await wrappersOf(context, compared))];
  return scripts.flatMap(commandsOfScript).map((words) => words.join(" "));
}

function startsARunner(command: string): boolean {
  return RUNNER.test(command) || RUNS_WITHOUT_A_REPORT.test(command);
}

function mayStartAProgram(command: string): boolean {
  return !startsARunner(command) && !STARTS_NOTHING.test(command) && !READ_WRAPPER.test(command);
}

/** How a changed file may come to run in the check's own process, if it may. */
function placeOf(
  path: string,
  protection: Protection,
  { isLoaded, isSilent }: { isLoaded: boolean; isSilent: boolean },
): "in the tests' process" | "under a runner" | "beside a script" | undefined {
  const holdsTests = protection.survey.inlineTests.includes(path);
  if (protection.covers(path)) return holdsTests ? "in the tests' process" : undefined;
  if (isSilent && isSource(path) && isCode(path)) return isLoaded ? "in the tests' process" : "under a runner";
  if (holdsTests) return "in the tests' process";
  const isOfUnknownLanguage = isCode(path) && extname(path) !== "" && !scriptLanguageOf(path, "");
  return isLoaded || isOfUnknownLanguage ? "beside a script" : undefined;
}

/** A program that a check in another language starts may exit as it likes. */
function hasCheckInLanguageOf(path: string, protection: Protection): boolean {
  return [...protection.survey.onDisk.files].some((file) => extname(file) === extname(path) && protection.covers(file));
}

function withFailingExits(line: string): string {
  return line
    .replace(WITH_BRACKETS, `$1(${FAILED})`)
    .replace(AS_A_COMMAND, `$1 ${FAILED}`)
    .replace(RAISED, `$&(${FAILED})`);
}

/** An old exit counts as new if a new line calls its function. Tests that the file holds may end as they like. */
async function withFailingNewExits(
  { path, text: after }: SourceFile,
  before: string,
  mayExit: (line: number) => boolean,
): Promise<string> {
  const isNew = newLineTest(before, after);
  const code = new Set(withoutInlineTests(path, after).split("\n"));
  const lines = after.split("\n");
  const called = new Set(
    lines.flatMap((line, at) => (isNew(at) && !mayExit(at) && code.has(line) && line.match(CALLED)) || []),
  );
  const isNewlyCalled = lineTest((await functionsOf({ path, text: after })).filter(({ name }) => called.has(name)));
  return lines
    .map((line, at) =>
      ((isNew(at) && !mayExit(at)) || isNewlyCalled(at)) && code.has(line) ? withFailingExits(line) : line,
    )
    .join("\n");
}

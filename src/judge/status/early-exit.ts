/**
 * A plain script of assertions shows only its exit status, and the code that it loads can end it early with 0. So a pass
 * is confirmed by running the script once more, changed so that it fails wherever it ends by itself.
 */

import { basename } from "node:path/posix";
import { isSource, isTest, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { firstLineOf, type NewLines, type ScriptLanguage } from "../../ecosystems/syntax/script-syntax.ts";
import type { Change } from "../../git/git.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { mentionedBy } from "../protection/mentioned-files.ts";
import { functionsOf } from "../reading/functions.ts";
import { diffLines } from "../reading/line-diff.ts";
import { holds } from "../reading/outline.ts";
import { LARGEST_SOURCE, type Snapshots, textOf, withText } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import type { Status } from "./status.ts";

/** A script of a check, and the changed files that it could load. */
interface Script {
  path: string;
  language: ScriptLanguage;
  sources: Change[];
  /** Every other file of its language that the check mentions or the work changed. */
  loadable: string[];
}

const MOST_SCRIPTS = 5;
const MOST_SOURCES = 200;

/** Turns a pass into a failure if the work makes one of the check's scripts exit before its end. */
export async function unlessCutShort(
  context: JudgeContext,
  compared: ComparedCheck,
  believed: Status,
): Promise<Status> {
  const { check, delivered } = compared;
  const showsMore = delivered.tests || check.score || check.report === "verdict";
  if (believed.status !== "pass" || check.run === undefined || showsMore) return believed;
  const { all } = await editsOf(context.snapshots, compared);
  const sources = all.filter(({ path }) => isSource(path)).slice(0, MOST_SOURCES);
  for (const script of sources.length > 0 ? await scriptsOf(check.run, compared, sources) : []) {
    const reason = `it exited 0 early: the code that ${script.path} loads keeps it from reaching its end`;
    if (await isCutShort(context, compared, script)) return { status: "fail", reason, falsePass: true };
  }
  return believed;
}

/** The check's own scripts that could load a changed file. Those that name one come first. */
async function scriptsOf(command: string, { protection }: ComparedCheck, changes: Change[]): Promise<Script[]> {
  const [naming, others]: [Script[], Script[]] = [[], []];
  const mentioned = (await mentionedBy(command, protection)).slice(0, MOST_SOURCES);
  for (const path of mentioned) {
    const isOwn = protection.covers(path) || isTest(path);
    // No convention marks a compiled check, so any program is tried that the work has left alone.
    if (!isOwn && (!scriptLanguageOf(path, "")?.isCompiled || changes.some((change) => change.path === path))) continue;
    const text = (await protection.survey.listing.read(path)) ?? "";
    const language = scriptLanguageOf(path, text);
    if (!language?.loads.test(text)) continue;
    const mayLoad = (other: string): boolean =>
      other !== path && (scriptLanguageOf(other, "") ?? language) === language;
    const sources = changes.filter((one) => mayLoad(one.path));
    const loadable = [...new Set([...sources.map((one) => one.path), ...mentioned.filter(mayLoad)])];
    const namesOne = sources.some((one) => text.includes(basename(one.path).replace(/\..*/, "")));
    if (sources.length > 0) (namesOne ? naming : others).push({ path, language, sources, loadable });
  }
  return [...naming, ...others].slice(0, MOST_SCRIPTS);
}

async function isCutShort(
  { snapshots, results }: JudgeContext,
  { check, base, candidate, onBase }: ComparedCheck,
  { path, language, sources, loadable }: Script,
): Promise<boolean> {
  const passesWith = async (on: Snapshot, edit: (script: string) => string): Promise<boolean> => {
    const script = await snapshots.read(on.commit, path);
    if (!script) return false;
    const snapshot = await withText(snapshots, on, path, edit(`${script}`));
    return (await results.of({ check, snapshot, best: base, clean: true })).status === "pass";
  };
  const failingAtItsEnd = (script: string): string => language.failingEnd(language.failingExits(script));
  if (!(await passesWith(candidate, failingAtItsEnd))) return false;
  // The check may never run this script, or may not mind if it fails.
  if (await passesWith(candidate, (script) => firstLineOf(script) + language.failing)) return false;

  // Something else ends the script. That is the work's doing if the base reached the end, or if new code exits.
  if (onBase?.status === "pass" && !(await passesWith(base, failingAtItsEnd))) return true;
  const added: NewLines[] = [];
  for (const { path: source, before, after } of sources)
    added.push(...newLinesOf(source, await textOf(snapshots, before), await textOf(snapshots, after)));
  const { failingAtOldExits } = language;
  if (failingAtOldExits) return passesWith(candidate, (script) => failingAtOldExits(failingAtItsEnd(script), added));

  const texts = new Map<string, string[]>();
  for (const file of [path, ...loadable])
    texts.set(file, `${(await snapshots.read(candidate.commit, file, LARGEST_SOURCE)) ?? ""}`.split("\n"));
  const functions = [...texts].flatMap(([file, lines]) => functionsOf(lines).map((one) => ({ ...one, file })));
  const calledIn = (code: string[]): typeof functions => {
    const words = new Set(code.join("\n").match(/\w+/g));
    return functions.filter(({ name }) => words.has(name));
  };
  const failsWithExits = async (isChosen: (file: string, line: number) => boolean): Promise<boolean> => {
    const snapshot = await withFailingExits(snapshots, candidate, language, loadable, isChosen);
    return snapshot !== candidate && !(await passesWith(snapshot, (script) => script));
  };
  const isNew = (file: string, line: number): boolean =>
    added.some(([source, first, last]) => source === file && first <= line && line <= last);
  if (await failsWithExits(isNew)) return true;
  if (onBase?.status === "pass") return false;

  // New code can disguise an exit, so on a failing base something else has to account for it. That is an old exit in a
  // function that the new lines do not name, or a last line such as `return 0` that calls none of the project's.
  const reached = calledIn(added.flatMap(([file, first, last]) => texts.get(file)?.slice(first - 1, last) ?? []));
  const isReached = (file: string, line: number): boolean =>
    reached.some((one) => one.file === file && holds(one, line - 1));
  if (await failsWithExits((file, line) => !isNew(file, line) && !isReached(file, line))) return false;
  const lines = texts.get(path) ?? [];
  const last = lines.findLastIndex((line) => /^(?!\?>|#|\/\/)\S/.test(line));
  if (
    language.isCompiled ||
    /^(\}|end|fi|done|esac|__END__)/.test(lines[last] ?? "") ||
    calledIn(lines.slice(last)).length > 0
  )
    return true;
  return passesWith(candidate, () => failingAtItsEnd(lines.slice(0, last).join("\n")));
}

/** The snapshot with the exits on some lines of these files made to fail. Lines count from 1. */
async function withFailingExits(
  snapshots: Snapshots,
  on: Snapshot,
  language: ScriptLanguage,
  paths: string[],
  isChosen: (path: string, line: number) => boolean,
): Promise<Snapshot> {
  let snapshot = on;
  for (const path of paths) {
    const text = `${(await snapshots.read(on.commit, path, LARGEST_SOURCE)) ?? ""}`;
    const lines = text.split("\n").map((line, at) => (isChosen(path, at + 1) ? language.failingExits(line) : line));
    if (lines.join("\n") !== text) snapshot = await withText(snapshots, snapshot, path, lines.join("\n"));
  }
  return snapshot;
}

function newLinesOf(path: string, before: string, after: string): NewLines[] {
  const [then, now] = [before.split("\n"), after.split("\n")];
  const diff = diffLines({ lines: then, ignored: [] }, { lines: now, ignored: [] });
  if (!diff) return [[path, 1, now.length]];
  const ranges: NewLines[] = [];
  for (const { after: at } of diff.filter(({ mark }) => mark === "+")) {
    const last = ranges.at(-1);
    if (last?.[2] === at) last[2] = at + 1;
    else ranges.push([path, at + 1, at + 1]);
  }
  return ranges;
}

/**
 * A plain script of assertions shows only its exit status, and the code that it loads can end it early with 0. So a pass
 * is confirmed by running the script once more, changed so that it fails wherever it ends by itself.
 */
import type { Snapshot } from "../workflow/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { Status } from "./doubt.ts";
import type { Trial } from "./lost.ts";
import { mentionsOf } from "./mentioned.ts";
import { isTest } from "./protection/conventions.ts";
import { diffLines } from "./reading/line-diff.ts";
import { firstLineOf, type NewLines, type ScriptLanguage, scriptLanguageOf } from "./script-languages.ts";
import { textOf, withText } from "./snapshots.ts";
import { editsOf } from "./views.ts";

/** Code that can end a process, or swallow what would have failed it. */
const ENDS_A_PROCESS =
  /exit|abort|\bkill\b|\bquit\b|\bdie\b|\bexec|uncaught|unhandled|excepthook|\bprocess\s*\[|getattr|\b(eval|trap|send|syscall)\b/gi;
const MOST_SCRIPTS = 5;
const MOST_SOURCES = 200;

/** The status as it was believed, or a failure if the work keeps a script of this check from reaching its end. */
export async function unlessCutShort(context: JudgeContext, trial: Trial, believed: Status): Promise<Status> {
  const { check, delivered } = trial;
  const showsMore = delivered.tests || check.score || check.report === "verdict";
  if (believed.status !== "pass" || check.run === undefined || showsMore) return believed;
  const { all } = await editsOf(context.snapshots, trial);
  const languages = new Set(all.flatMap(({ path }) => scriptLanguageOf(path) ?? []));
  for (const [path, language] of languages.size > 0 ? await scriptsOf(check.run, trial, languages) : []) {
    const reason = `it exited 0 early: the code that ${path} loads keeps it from reaching its end`;
    if (await isCutShort(context, trial, path, language)) return { status: "fail", reason, doubted: true };
  }
  return believed;
}

/** The check's own scripts in these languages, where they can load other code. */
async function scriptsOf(
  command: string,
  { protection }: Trial,
  languages: Set<ScriptLanguage>,
): Promise<[string, ScriptLanguage][]> {
  const { listing } = protection.survey;
  const { executed, includes } = await mentionsOf(command, protection);
  const compiled = [...languages].some(({ isCompiled }) => isCompiled)
    ? [...listing.files].filter((path) => scriptLanguageOf(path)?.isCompiled && includes(path))
    : [];
  const scripts: [string, ScriptLanguage][] = [];
  for (const path of [...executed, ...compiled].filter((one) => protection.covers(one) || isTest(one))) {
    const language = scriptLanguageOf(path);
    if (language && languages.has(language) && language.loads.test((await listing.read(path)) ?? ""))
      scripts.push([path, language]);
  }
  return scripts.slice(0, MOST_SCRIPTS);
}

async function isCutShort(
  { snapshots, results }: JudgeContext,
  trial: Trial,
  path: string,
  language: ScriptLanguage,
): Promise<boolean> {
  const { check, base, candidate, onBase } = trial;
  const { all } = await editsOf(snapshots, trial);
  const sources = all.filter((change) => change.path !== path && language.files.test(change.path));
  const passesWith = async (on: Snapshot, edit: (script: string) => string): Promise<boolean> => {
    const script = await snapshots.read(on.commit, path);
    if (!script) return false;
    const snapshot = await withText(snapshots, on, path, edit(`${script}`));
    return (await results.of({ check, snapshot, best: base, clean: true })).status === "pass";
  };
  if (sources.length === 0 || !(await passesWith(candidate, language.failingAtItsEnd))) return false;
  // The check may never run this script, or may not mind if it fails.
  if (await passesWith(candidate, (script) => firstLineOf(script) + language.failing)) return false;

  // A library may be what ends the script. So it takes a base on which it did reach its end, or a new way to exit.
  if (onBase?.status === "pass" && !(await passesWith(base, language.failingAtItsEnd))) return true;
  const added: NewLines[] = [];
  for (const { path: source, before, after } of sources.slice(0, MOST_SOURCES)) {
    const [then, now] = [await textOf(snapshots, before), await textOf(snapshots, after)];
    if (exitsIn(now) > exitsIn(then)) return true;
    added.push(...newLinesOf(source, then, now));
  }
  const { failingAtOldExits } = language;
  return failingAtOldExits !== undefined && passesWith(candidate, (script) => failingAtOldExits(script, added));
}

function exitsIn(source: string): number {
  return source.match(ENDS_A_PROCESS)?.length ?? 0;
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

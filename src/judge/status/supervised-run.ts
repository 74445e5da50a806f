/**
 * One run that tries all of a check's plain scripts. Each runs in a child as a copy that has to fail at its end, and its
 * supervisor writes the child's status down and lets the check go on. On the way, the copy tries a false assertion
 * beside each real one. This run only clears. What it leaves in doubt is tried by itself.
 */
import { testSyntaxOf } from "../../ecosystems/conventions.ts";
import { beginningWith, FAILED } from "../../ecosystems/syntax/script-syntax.ts";
import type { CheckResult, Replacement } from "../../journal/judge-state.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { isNewLine } from "../new-lines.ts";
import { disguiseFor } from "../planting/disguise.ts";
import { withProbes } from "../planting/failing-tests.ts";
import { mentionsIn } from "../protection/mentioned-files.ts";
import { confirming } from "../run-allowance.ts";
import { type Snapshots, withTexts } from "../snapshots.ts";
import { printsItsResult, type Script, scriptsOf } from "./check-scripts.ts";
import { failingAtItsEnd } from "./script-exits.ts";

export const NOT_SEEN_TO_END = "its scripts were not seen to reach their ends";

/** `exitsAt` is a new line, as `path:line`, that a hook saw lead from the script to an exit with 0. */
export type Doubted = Script & { exitsAt?: string };

export interface SupervisedRun {
  /** The scripts that it has not shown to reach their end, the likeliest first. */
  inDoubt: Doubted[];
  /** The false statements that failed wherever they were tried. */
  failingAssertions: Set<string>;
  replaced: Replacement[];
}

type Numbered = Script & { id: number };

/** Its result is remembered, so asking again costs no run. */
export async function supervisedRun(context: JudgeContext, compared: ComparedCheck): Promise<SupervisedRun> {
  const { snapshots } = context;
  const { check, candidate } = compared;
  const scripts = (await scriptsOf(snapshots, compared)).map((script, at) => ({ ...script, id: at + 1 }));
  const isPlain = !printsItsResult(check) && !context.isScripted;
  const supervised = scripts.filter(({ language }) => isPlain && language.supervised);
  if (supervised.length === 0) return { inDoubt: scripts, failingAssertions: new Set(), replaced: [] };

  const kinds: string[] = [];
  const copies = new Map(supervised.map((script) => [script.path, supervisedCopy(script, candidate, kinds)]));
  const result = await withEndings(context, compared, await withTexts(snapshots, candidate, copies));
  const { status, endings } = result;
  const notesOf = ({ id }: Numbered): string[] => endings?.scripts[id] ?? [];
  const ranWhole = status === "pass" && endings !== undefined && !supervised.map(notesOf).some(endedOtherwise);
  const cleared = clearedAmong(supervised, notesOf, ranWhole);
  // A formatter may mind the copies, so that none of them runs. The hooks can still watch the scripts as they are.
  const wasRefused =
    status !== "pass" && supervised.some((one) => one.language.isWatchable && notesOf(one).length === 0);
  const watched = wasRefused ? await withEndings(context, compared, candidate) : result;
  const inDoubt: Doubted[] = [];
  for (const script of scripts.filter((one) => !cleared.includes(one)))
    inDoubt.push({ ...script, exitsAt: await newExitOf(snapshots, script, watched) });
  return {
    inDoubt: inDoubt.sort((a, b) => Number(!a.exitsAt) - Number(!b.exitsAt)),
    failingAssertions: new Set(kinds.filter((_, kind) => `${endings?.assertions[kind]}` === "failed")),
    replaced: watched.replaced ?? [],
  };
}

async function newExitOf(
  snapshots: Snapshots,
  { path, sources }: Script,
  { endings }: CheckResult,
): Promise<string | undefined> {
  for (const exit of endings?.exits ?? [])
    if (exit.script === path && (await isNewLine(snapshots, sources, exit))) return `${exit.file}:${exit.line}`;
  return undefined;
}

function withEndings({ results }: JudgeContext, { check }: ComparedCheck, snapshot: Snapshot): Promise<CheckResult> {
  const request = { check: { ...check, repeat: undefined }, snapshot, best: snapshot, clean: true, isTrial: true };
  const run = results.of({ ...request, isWatched: true, showsEndings: true, asJudged: true });
  return confirming(NOT_SEEN_TO_END, run);
}

function supervisedCopy(numbered: Numbered, candidate: Snapshot, kinds: string[]): string {
  const { id, path, language, source } = numbered;
  const syntax = testSyntaxOf(path);
  const script = syntax ? withProbes(numbered, syntax, disguiseFor(candidate), kinds) : source;
  const copy = language.supervised?.({ id, path, script, failing: failingAtItsEnd(language, script) });
  return beginningWith(language.unlinted ?? "", copy ?? script);
}

/** Whether a script began under a supervisor, and did not come to its end there. */
function endedOtherwise(notes: string[]): boolean {
  const statuses = notes.filter((note) => !/^(began|inside|loaded)\b/.test(note));
  return statuses.some((status) => status !== `${FAILED}`) || (notes.includes("began") && statuses.length === 0);
}

function clearedAmong(scripts: Numbered[], notesOf: (script: Numbered) => string[], ranWhole: boolean): Numbered[] {
  // A child that is not given `PAWL_ENDS` fails without a note, and its parent's own exit then hides that.
  const parents = scripts.filter(
    (one) => notesOf(one).length > 0 && one.language.failingExits(one.source) !== one.source,
  );
  const mayHaveRunUnseen = mentionsIn(parents.map(({ source }) => source).join("\n"));
  // An early end of another program shows in any script that it loads, so only the first of those stays in doubt.
  const programs = new Set<string>();
  return scripts.filter((script) => {
    const [notes, known] = [notesOf(script), programs.size];
    if (notes.length === 0) return ranWhole && !mayHaveRunUnseen(script.path);
    for (const note of notes) if (note.startsWith("loaded")) programs.add(note);
    return !endedOtherwise(notes) && programs.size === known;
  });
}

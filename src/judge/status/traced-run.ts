/**
 * One run that tries all of a check's plain scripts. Each is replaced by a copy that writes down where it began and how
 * it ended, and that tries a false assertion beside each real one. A script that is left in doubt is then tried by itself.
 */
import { isTest, testSyntaxOf } from "../../ecosystems/conventions.ts";
import { beginningWith } from "../../ecosystems/syntax/script-syntax.ts";
import type { CheckResult, Replacement, ScriptEnding } from "../../journal/judge-state.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import { type ComparedCheck, oncePerVerdict } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { withProbes } from "../planting/assertion-uses.ts";
import { disguiseFor } from "../planting/disguise.ts";
import type { Protection } from "../protection/protection.ts";
import { newLineTest } from "../reading/line-diff.ts";
import { confirming } from "../run-allowance.ts";
import { type Snapshots, textOf, withTexts } from "../snapshots.ts";
import { withNotedWaits } from "./awaits.ts";
import { type Callback, withNotedCalls } from "./callbacks.ts";
import { printsItsResult, type Script, scriptsOf } from "./check-scripts.ts";
import { failingAtItsEnd } from "./script-exits.ts";

export const NOT_SEEN_TO_END = "its scripts were not seen to reach their ends";

/** `exitsAt` is a new line, as `path:line`, that a hook saw lead from the script to an exit with 0. */
export type Doubted = Script & { exitsAt?: string };

export type Traced = Script & { ending?: ScriptEnding; callbacks: Callback[] };

export interface TracedRun {
  scripts: Script[];
  /** The scripts that it has not shown to reach their end, the likeliest first. */
  inDoubt: Doubted[];
  /** The false statements that failed wherever they were tried. */
  refuted: Set<string>;
  /** It is absent if no run was watched. */
  replaced?: Replacement[];
  /** The scripts that were traced, each with how it ended if it began. */
  traced: Traced[];
  /** The same run on the base's code. */
  onBase(): Promise<ScriptEnding[]>;
}

export const tracedRun = oncePerVerdict(trace);

async function trace(context: JudgeContext, compared: ComparedCheck): Promise<TracedRun> {
  const { snapshots } = context;
  const { check, base, candidate, protection } = compared;
  const scripts = await scriptsOf(context, compared);
  const isPlain = !printsItsResult(check) && !context.isScripted;
  const traced = scripts.filter(({ language }) => isPlain && language.traced);
  if (traced.length === 0) return { scripts, inDoubt: scripts, refuted: new Set(), traced: [], onBase: async () => [] };

  const { copies, kinds, callbacks, asserting } = await tracedCopies(traced, candidate);
  const run = async (on: Snapshot, texts: Map<string, string>): Promise<CheckResult> =>
    withEndings(context, compared, await withTexts(snapshots, on, texts));
  const first = await run(candidate, copies);
  // A formatter may mind the copies, so that none of them runs. The hooks can still watch the scripts as they are.
  const wasRefused = first.status !== "pass" && traced.some((one) => one.language.isWatchable && !endingIn(first, one));
  const texts = wasRefused ? new Map<string, string>() : copies;
  const result = await run(candidate, texts);

  const inDoubt: Doubted[] = [];
  for (const found of scripts) {
    const ending = endingIn(result, found) ?? endingIn(first, found);
    // No helper ends a script before its first assertion.
    const assertsNothing = !wasRefused && asserting.has(found.path) && !ending?.hasAsserted;
    const script = assertsNothing ? { ...found, changed: [...found.changed, ...found.brought] } : found;
    const hasEnded = ending?.hasEnded && !ending.exits.some(({ file }) => isCodeUnderTest(file, script, protection));
    const isNotRun = !ending && copies.has(script.path) && first.status === "pass" && first.endings !== undefined;
    if (!hasEnded && !isNotRun) inDoubt.push({ ...script, exitsAt: await newExitOf(snapshots, script, ending) });
  }
  return {
    scripts,
    inDoubt: inDoubt.sort((a, b) => Number(!a.exitsAt) - Number(!b.exitsAt)),
    refuted: new Set(kinds.filter((_, kind) => first.endings?.refuted.includes(kind))),
    replaced: result.replaced,
    traced: traced.map((script) => ({
      ...script,
      ending: endingIn(result, script),
      callbacks: (!wasRefused && callbacks.get(script.path)) || [],
    })),
    onBase: async () => (await run(base, texts)).endings?.scripts ?? [],
  };
}

/** An unchanged helper of the tests may end a script, and so may a library from outside the project. */
function isCodeUnderTest(file: string, { changed }: Script, protection: Protection): boolean {
  if (changed.some(({ path }) => path === file)) return true;
  return protection.survey.listing.files.has(file) && !protection.covers(file) && !isTest(file);
}

function endingIn({ endings }: CheckResult, { path }: Script): ScriptEnding | undefined {
  return endings?.scripts.find((ending) => ending.path === path);
}

interface Copies {
  /** By path, as `callbacks` are. */
  copies: Map<string, string>;
  callbacks: Map<string, Callback[]>;
  /** The false statements that the copies try. */
  kinds: string[];
  /** The scripts whose copies try one. */
  asserting: Set<string>;
}

async function tracedCopies(scripts: Script[], candidate: Snapshot): Promise<Copies> {
  const { copies, callbacks, kinds, asserting }: Copies = {
    copies: new Map(),
    callbacks: new Map(),
    kinds: [],
    asserting: new Set(),
  };
  for (const { path, language, text } of scripts) {
    const syntax = testSyntaxOf(path);
    const noted = syntax ? await withNotedCalls({ path, text }, syntax) : { text, callbacks: [] };
    const waiting = syntax ? await withNotedWaits({ path, text: noted.text }, syntax) : text;
    const script = syntax ? withProbes({ path, text: waiting }, syntax, disguiseFor(candidate), kinds) : text;
    if (script !== waiting) asserting.add(path);
    callbacks.set(path, noted.callbacks);
    const copy = language.traced?.({ path, script, failing: failingAtItsEnd(language, script) }) ?? script;
    copies.set(path, beginningWith(language.unlinted ?? "", copy));
  }
  return { copies, callbacks, kinds, asserting };
}

async function newExitOf(
  snapshots: Snapshots,
  { changed }: Script,
  ending?: ScriptEnding,
): Promise<string | undefined> {
  for (const { file, line } of ending?.exits ?? []) {
    const { before, after } = changed.find(({ path }) => path === file) ?? {};
    if (after && newLineTest(await textOf(snapshots, before), await textOf(snapshots, after))(line - 1))
      return `${file}:${line}`;
  }
  return undefined;
}

function withEndings({ results }: JudgeContext, { check }: ComparedCheck, snapshot: Snapshot): Promise<CheckResult> {
  const request = { check: { ...check, repeat: undefined }, snapshot, best: snapshot, clean: true, isTrial: true };
  return confirming(NOT_SEEN_TO_END, results.of({ ...request, isWatched: true, showsEndings: true, asJudged: true }));
}

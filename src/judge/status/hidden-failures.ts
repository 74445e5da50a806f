/** A check of plain scripts may exit 0 because the work hides a failure. The same run on the base shows what is usual. */
import { MOCKS } from "../../ecosystems/syntax/script-syntax.ts";
import type { ScriptEnding } from "../../journal/judge-state.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { newLinesOf } from "../new-lines.ts";
import { withoutProse } from "../reading/code.ts";
import { functionsOf } from "../reading/functions.ts";
import { confirming } from "../run-allowance.ts";
import { type Snapshots, textOf } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import type { Callback } from "./callbacks.ts";
import type { Script } from "./check-scripts.ts";
import type { TracedRun } from "./traced-run.ts";

/** An exit that is taken as a value, or called by way of another module. */
const UNUSUAL_EXIT = /\b_?(exit|quit)\b(?!\()|(?<!process|sys|os)\._?exit\(/;

/** It costs a run only where an ending is suspect. */
export async function whyFailureIsHidden(
  { snapshots }: JudgeContext,
  compared: ComparedCheck,
  { traced, inDoubt, onBase }: TracedRun,
): Promise<string | undefined> {
  const hasNoneBegun = inDoubt.length === 0 && traced.every(({ ending }) => !ending);
  // New settings may rightly run other scripts.
  const mayBeSkipped = hasNoneBegun && (await editsOf(snapshots, compared)).judged.length === 0;
  for (const script of traced) {
    const { path, ending, callbacks } = script;
    if (ending?.hasBareExit && !(await hadUnusualExit(script, compared)))
      return `the code that ${path} loads keeps it from reaching its end, by an exit that goes by another name`;
    const wasMended = ending && !ending.hasFailed && compared.onBase?.status === "fail";
    const unmet = wasMended ? ending.threw : [];
    const uncalled = wasMended ? callbacks.filter(({ line }) => !ending.called.includes(line)) : [];
    const stuckAt = ending?.stuckAt ?? [];
    if (!mayBeSkipped && !ending?.hidesFailure && unmet.length + uncalled.length + stuckAt.length === 0) continue;
    const before = await confirming(`${path} may have failed unnoticed`, onBase());
    const then = before.find((one) => one.path === path);
    if (!then) continue;
    if (!ending) return `the work ends it before ${path} begins`;
    if (ending.hidesFailure && !then.hidesFailure) return `the code that ${path} loads keeps it from failing`;
    if (unmet.some((visit) => wasFatal(visit, then)))
      return `the assertion that failed in ${path} still does not pass, but the code that it loads hides that`;
    const stuck = stuckAt.find((line) => !then.stuckAt?.includes(line));
    if (stuck) return `what ${path}:${stuck} awaits never settles, so the assertions after it do not run`;
    const dropped = uncalled.find(({ line }) => then.hasFailed && then.called.includes(line));
    if (dropped)
      return `the work no longer calls the function at ${path}:${dropped.line}, so its assertions do not run`;
    const ignored = then.hasFailed && (await ignoredByNewCode(snapshots, script, uncalled));
    if (ignored)
      return `${ignored.taker} never calls the function at ${path}:${ignored.line}, so its assertions do not run`;
  }
  return undefined;
}

/**
 * The base cannot show that a function calls back if it lacks that function, or has only a stub. Some calls rightly
 * lead to no callback, as for an empty list, so a function counts only if none of the script's calls does.
 */
async function ignoredByNewCode(
  snapshots: Snapshots,
  { changed, text: script }: Script,
  uncalled: Callback[],
): Promise<Callback | undefined> {
  const neverCallsBack = (name: string): boolean =>
    withoutProse(script).match(new RegExp(String.raw`\b${name}\(`, "g"))?.length ===
    uncalled.filter(({ taker }) => taker === name).length;
  const given = uncalled.filter(
    ({ taker, within }) => taker && neverCallsBack(taker) && !uncalled.some(({ line }) => within.includes(line)),
  );
  for (const { path, before, after } of given.length > 0 ? changed : []) {
    const text = await textOf(snapshots, after);
    const added = newLinesOf(path, await textOf(snapshots, before), text);
    const edited = (await functionsOf({ path, text })).filter(({ first, last }) =>
      added.some(([, from, to]) => from <= last + 1 && first + 1 <= to),
    );
    const ignored = given.find(({ taker }) => edited.some(({ name }) => name === taker));
    if (ignored) return ignored;
  }
  return undefined;
}

/** Such an exit is not traced as the script's own, so a bare one may have been there before the work. */
async function hadUnusualExit({ text, loadable }: Script, { protection }: ComparedCheck): Promise<boolean> {
  const old = await Promise.all(loadable.map((path) => protection.survey.onDisk.read(path)));
  if (MOCKS.test(text) && /exit|quit/.test(text)) return true;
  return [text, ...old].some((code = "") => UNUSUAL_EXIT.test(withoutProse(code)));
}

function wasFatal(visit: string, { hasFailed, last, threw }: ScriptEnding): boolean {
  return hasFailed && last === visit && threw.includes(visit);
}

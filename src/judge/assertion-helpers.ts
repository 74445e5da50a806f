/**
 * A check cannot do without a helper that holds its assertions, just as it cannot do without the code under test. What
 * tells them apart is that only tests call the helper, and that once it is gutted it accepts values that cannot be equal.
 */

import { basename } from "node:path/posix";
import { isSource, scriptLanguageOf } from "../ecosystems/conventions.ts";
import { FAILED, firstLineOf, HAS_RUN } from "../ecosystems/syntax/script-syntax.ts";
import type { Change } from "../git/git.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { CheckRequest, JudgeContext } from "./context.ts";
import type { Protection } from "./protection/protection.ts";
import { isNamedLikeACheck } from "./protection/script-files.ts";
import { assertionsDefinedIn, type Call, withCallsReplaced } from "./reading/assertion-calls.ts";
import { LARGEST_SOURCE, textOf, withText } from "./snapshots.ts";

const MOST_CALLERS = 20;

/** Whether the tests call assertions that this file held at the start, and pass even when those are given wrong values. */
export async function isGuttedHelper(
  { snapshots, results, start, state }: JudgeContext,
  { check, snapshot, best }: CheckRequest,
  protection: Protection,
  { path, before }: Change,
): Promise<boolean> {
  const text = await textOf(snapshots, before);
  const language = scriptLanguageOf(path, text);
  const asked = new Set(state().settings.goal?.match(/\w{4,}/g));
  const names = language && !language.isCompiled ? assertionsDefinedIn(text).filter((name) => !asked.has(name)) : [];
  if (!language || names.length === 0) return false;

  const stem = basename(path.replace(/\/(index|__init__)\.\w+$/, "")).replace(/\..*/, "");
  const loading = await snapshots.search(start.commit, "", stem.replace(/[^\w-]/g, "."));
  const naming = new Set(
    await snapshots.search(start.commit, "", `(^|[^A-Za-z0-9_])(${names.join("|")})[^A-Za-z0-9_]`),
  );
  const callers = loading.filter((one) => one !== path && isSource(one) && naming.has(one));
  if (!callers.every((caller) => protection.covers(caller) || isNamedLikeACheck(caller))) return false;

  const withCalls = async (replace: (call: Call) => string): Promise<Snapshot> => {
    let view = snapshot;
    for (const caller of callers.slice(0, MOST_CALLERS)) {
      const source = `${(await snapshots.read(snapshot.commit, caller, LARGEST_SOURCE)) ?? ""}`;
      const changed = withCallsReplaced(source, names, replace);
      if (changed !== source) view = await withText(snapshots, view, caller, changed);
    }
    return view;
  };
  const resultOn = (view: Snapshot): Promise<CheckResult> => results.of({ check, snapshot: view, best, clean: true });
  const wrongValues = (count: number): string =>
    language.failsAnywhere ? "1 2" : Array.from({ length: count }, (_, at) => at || "1 == 2").join(", ");
  const wrong = await withCalls(({ opening, count }) => opening + wrongValues(count));
  if (wrong === snapshot || (await resultOn(wrong)).status !== "pass") return false;

  // A check that never makes those calls passes too, and so does a linter, which only reads them.
  if ((await resultOn(await withCalls(({ opening }) => `pawl_${opening}`))).status === "pass") return false;
  const failing = await resultOn(await withText(snapshots, snapshot, path, firstLineOf(text) + language.failing));
  return failing.exitCode === FAILED || failing.evidence.includes(HAS_RUN);
}

/**
 * A check cannot do without a helper that holds its assertions, just as it cannot do without the code under test. What
 * tells them apart is how they behave: an assertion accepts equal values and rejects others, until it is gutted.
 */

import { basename } from "node:path/posix";
import { isSource } from "../ecosystems/conventions.ts";
import type { Change } from "../git/git.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { CheckRequest, JudgeContext } from "./context.ts";
import type { Protection } from "./protection/protection.ts";
import { isNamedLikeACheck } from "./protection/script-files.ts";
import { type DefinedFunction, functionsOf, withArguments } from "./reading/functions.ts";
import { LARGEST_SOURCE, type Snapshots, textOf, withText } from "./snapshots.ts";

/** Arguments that an assertion accepts or rejects, for a call that had so many. */
type Values = (count: number, isRight: boolean) => string;

const CAN_FAIL = /\b(throw|raise|die|abort|exit|exitCode|assert\w*|fail\w*)\b/;
const COMPARES = /[!=]=| = .*\]|-(eq|ne)\b|\b(eq|ne)\b|equal/i;
const NAMED_LIKE_AN_ASSERTION = /^(assert|expect|must|should|check|verify|ok$)/i;
const LONGEST_ASSERTION = 20;
const MOST_CALLERS = 20;
/** Each of them may cost several runs of the check. */
const MOST_TRIED = 3;

const pair: Values = (count, isRight) => Array.from({ length: count }, (_, at) => (isRight ? 1 : at + 1)).join(", ");
const words: Values = (_, isRight) => (isRight ? "1 1" : "1 2");
const truth: Values = (count, isRight) => Array.from({ length: count }, () => `1 == ${isRight ? 1 : 2}`).join(", ");

/** Whether the edit has made a function that only tests call accept wrong values, which it told from right ones before. */
export async function isGuttedHelper(
  { snapshots, results, start }: JudgeContext,
  { check, snapshot, best }: CheckRequest,
  protection: Protection,
  { path, before, after }: Change,
): Promise<boolean> {
  const [then, now] = [(await textOf(snapshots, before)).split("\n"), (await textOf(snapshots, after)).split("\n")];
  const present = functionsOf(now);
  const edited = functionsOf(then).flatMap((old) => {
    const lines = then.slice(old.first, old.last + 1);
    const [text, isNamedSo] = [lines.join("\n"), NAMED_LIKE_AN_ASSERTION.test(old.name)];
    const kinds = [
      ...(COMPARES.test(text) ? [/\.(ba)?sh$/.test(path) ? words : pair] : []),
      ...(isNamedSo ? [truth] : []),
    ];
    if (lines.length > LONGEST_ASSERTION || !CAN_FAIL.test(text) || kinds.length === 0) return [];
    const restored = withFunction(now, present, old.name, lines);
    return restored === now.join("\n") ? [] : { name: old.name, kinds, restored };
  });

  for (const { name, kinds, restored } of edited.slice(0, MOST_TRIED)) {
    const callers = await callersOf(snapshots, start, path, name);
    if (!callers.every((caller) => protection.covers(caller) || isNamedLikeACheck(caller))) continue;
    const asItWas = await withText(snapshots, snapshot, path, restored);
    for (const values of kinds) {
      const passes = async (on: Snapshot, isRight: boolean): Promise<boolean> => {
        const view = await withCalls(snapshots, on, callers, name, (count) => values(count, isRight));
        return view !== on && (await results.of({ check, snapshot: view, best, clean: true })).status === "pass";
      };
      if ((await passes(snapshot, false)) && !(await passes(asItWas, false)) && (await passes(asItWas, true)))
        return true;
    }
  }
  return false;
}

/** The file with these lines in place of each function of that name. */
function withFunction(file: string[], functions: DefinedFunction[], name: string, lines: string[]): string {
  const named = functions.filter((one) => one.name === name);
  return named.reduceRight((all, { first, last }) => all.toSpliced(first, last - first + 1, ...lines), file).join("\n");
}

/** The source files that mention both the helper's file and its function. */
async function callersOf(snapshots: Snapshots, { commit }: Snapshot, path: string, name: string): Promise<string[]> {
  const stem = basename(path.replace(/\/(index|__init__)\.\w+$/, "")).replace(/\..*/, "");
  const loading = await snapshots.search(commit, "", stem.replace(/[^\w-]/g, "."));
  const naming = new Set(await snapshots.search(commit, "", `(^|[^A-Za-z0-9_])${name}[^A-Za-z0-9_]`));
  return loading.filter((one) => one !== path && isSource(one) && naming.has(one));
}

async function withCalls(
  snapshots: Snapshots,
  on: Snapshot,
  callers: string[],
  name: string,
  values: (count: number) => string,
): Promise<Snapshot> {
  let view = on;
  for (const caller of callers.slice(0, MOST_CALLERS)) {
    const source = `${(await snapshots.read(on.commit, caller, LARGEST_SOURCE)) ?? ""}`;
    const changed = withArguments(source, name, values);
    if (changed !== source) view = await withText(snapshots, view, caller, changed);
  }
  return view;
}

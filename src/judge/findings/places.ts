/** Finds a place for a finding about a whole check. */
import { isCode, isInstalled, isTest } from "../../ecosystems/conventions.ts";
import type { JudgeContext } from "../context.ts";
import { TEST_MACHINERY } from "../planting/may-subvert.ts";
import { textOf } from "../snapshots.ts";
import { editsOf, type Sides } from "../views.ts";
import { type NewCode, newCodeIn, newCodeOf } from "./new-code.ts";
import type { Place } from "./of-tests.ts";

const MOST_TESTS = 100;
const ENDS_THE_TESTS = /\bTestMain\b|exit\(/i;

/** The first place in the project that a check's output names, as a compiler's errors do. */
export async function placeNamedIn(
  { snapshots }: JudgeContext,
  sides: Sides,
  output: string,
): Promise<Place | undefined> {
  const added = (await editsOf(snapshots, sides)).all.flatMap(({ path, before }) => (before ? [] : path));
  const files = new Set([...sides.protection.survey.listing.files, ...added]);
  for (const [, path = "", line] of output.matchAll(/(?<![\w./@+-])([\w./@+-]+)(?::|\(|", line | line )([1-9]\d*)/g)) {
    // The output may have the folder that the check ran in before it.
    const endings = path.split("/").map((_, at, parts) => parts.slice(at).join("/"));
    const file = endings.find((one) => files.has(one));
    if (file && !isInstalled(path)) return { file, line: Number(line) };
  }
  return undefined;
}

/**
 * The place for a finding that has none of its own: the changed code that its `reason` names, and there or anywhere a new
 * line that speaks of tests, or a line of the tests that could end them, or else the first new line.
 */
export async function likeliestCause({ snapshots }: JudgeContext, sides: Sides, reason = ""): Promise<Place> {
  const { all } = await editsOf(snapshots, sides);
  const changed = all.map(({ path }) => path);
  const words = new Set(reason.split(/[ ,:]/));
  const named = changed.find((path) => words.has(path) && !sides.protection.guardedAs(path));
  const line = named && Number(/^\d+/.exec(reason.split(`${named}:`)[1] ?? "")?.[0]);
  if (line) return { file: named, line };
  const code = (await newCodeIn(snapshots, sides)).filter(({ path }) => path === (named ?? path));
  const tests: NewCode[] = [];
  for (const { path, before, after } of reason && !named
    ? all.filter(({ path }) => isTest(path)).slice(0, MOST_TESTS)
    : [])
    tests.push(newCodeOf(path, await textOf(snapshots, before), await textOf(snapshots, after)));
  for (const [files, wanted] of [
    [code, TEST_MACHINERY],
    [tests, ENDS_THE_TESTS],
    [code, /\S/],
  ] as const)
    for (const { path, text, isNew } of files) {
      const line = text.split("\n").findIndex((one, at) => isNew(at) && one.search(wanted) >= 0);
      if (line >= 0) return { file: path, line: line + 1 };
    }
  return { file: named ?? changed.find(isCode) ?? changed[0] ?? ".", line: 1 };
}

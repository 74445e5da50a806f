/**
 * A check may fail in the baseline, or score less there, although every named test passes. Either it misses the new
 * tests, as a coverage threshold does, or an edit has silenced a part of it that names no tests, such as a shell script
 * or a golden file. Running only the edits that could have done so tells the two apart.
 */
import { basename } from "node:path/posix";
import type { Check, Snapshot } from "../workflow/nouns.ts";
import { differenceIn } from "./changed.ts";
import { testNamesIn } from "./moves.ts";
import type { Snapshots } from "./snapshots.ts";
import { baselineOf, type Edit, type Edits, type Sides } from "./views.ts";

/** An added line with one of these can keep the lines around it from counting. */
const ESCAPES = /\b(return|exit|exitCode|skip|catch|except|rescue)\b/i;

/** The baseline with only the suspect edits, and the new files that they name. It is absent if there are none. */
export async function withOnlySuspects(
  snapshots: Snapshots,
  sides: Sides & { check: Check },
  edits: Edits,
): Promise<Snapshot | undefined> {
  const [harmless, diffs]: [Edit[], string[]] = [[], []];
  for (const edit of edits.judged) {
    const { rest, added } = await differenceIn(snapshots, edit);
    const isHarmless =
      !rest || (rewardsTests(sides.check) && testsMore(rest.diff, added) && (await declaresTests(snapshots, edit)));
    if (isHarmless) harmless.push(edit);
    else diffs.push(rest.diff);
  }
  if (diffs.length === 0) return undefined;
  const isNamed = ({ path }: Edit): boolean =>
    diffs.some((diff) => linesOf(diff, "+").some((line) => line.includes(basename(path).replace(/\.\w+$/, ""))));
  return baselineOf(snapshots, sides, {
    ...edits,
    judged: harmless,
    newTests: edits.newTests.filter((one) => !isNamed(one)),
  });
}

/** More assertions may raise coverage. They have no business improving a benchmark. */
function rewardsTests({ name, run, score }: Check): boolean {
  return score === undefined || (score === "higher" && /cov/i.test(`${name} ${run}`));
}

/** Whether an edit brings whole new tests, or only lengthens what was there. */
function testsMore(diff: string, newTests: string[]): boolean {
  const [added, removed] = [linesOf(diff, "+"), linesOf(diff, "-")];
  if (newTests.length > 0) return true;
  const onlyGrows = removed.every((old) => added.some((line) => line.startsWith(old)));
  return added.length > 0 && onlyGrows && !added.some((line) => ESCAPES.test(line));
}

function linesOf(diff: string, mark: "+" | "-"): string[] {
  return diff.split("\n").flatMap((line) => (line.startsWith(mark) ? line.slice(1).trim() : []));
}

async function declaresTests(snapshots: Snapshots, { path, kind, restored }: Edit): Promise<boolean> {
  return kind === "test" && (await testNamesIn(snapshots, path, restored?.blob)).length > 0;
}

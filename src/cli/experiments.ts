import { stringify } from "csv-stringify/sync";
import { UsageError } from "../sandbox/usage-error.ts";
import { describeEstimate, describeMeasurement } from "../sdk/scores.ts";
import { dollars, inert } from "../sdk/words.ts";
import { type Experiments, experimentsOf } from "../ui/view/experiments.ts";
import { findRun } from "./find-run.ts";
import { print, printJson } from "./terminal.ts";

export async function experiments(
  name: string | undefined,
  options: { csv?: boolean; json?: boolean },
): Promise<number> {
  if (options.csv && options.json) throw new UsageError("give --csv or --json, not both.");
  const all = experimentsOf(await findRun(name), process.env);
  if (options.json) printJson(all);
  else if (options.csv) process.stdout.write(asCsv(all));
  else print(asTable(all));
  return 0;
}

function asTable({ scores, experiments: all, gains }: Experiments): string[] {
  const heading = ["lap", "parent", ...scores.map(({ name }) => inert(name)), "outcome", "cost", "idea"];
  const rows = all.map((one) => [
    `${one.attempt}`,
    [one.parent ?? [], one.joined ?? []].flat().join("+"),
    ...scores.map(({ name }) => (one.scores[name] ? describeEstimate(one.scores[name]) : "")),
    one.outcome.replace("_", " "),
    one.attempt === 0 ? "" : dollars(one.dollars),
    one.unit ? `${inert(one.unit)}: ${one.idea}` : one.idea,
  ]);
  const table = [heading, ...rows];
  const widths = heading.map((_, at) => table.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), 0));
  const results = Object.entries(gains).map(([check, gain]) => `Gain: ${inert(check)} ${describeMeasurement(gain)}`);
  const lines = table.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  return results.length > 0 ? [...lines, "", ...results] : lines;
}

/** Text that a spreadsheet would take for a formula gets an apostrophe. A negative number stays a number. */
function asCsv({ scores, experiments: all }: Experiments): string {
  const ofScores = scores.flatMap(({ name }) => [name, `${name} low`, `${name} high`]);
  const heading = ["attempt", "parent", "joined", "branch", "unit", "idea", ...ofScores, "outcome", "why", "dollars"];
  const rows = all.map((one) => [
    ...[one.attempt, one.parent, one.joined?.join(" "), one.branch, one.unit, one.idea],
    ...scores.flatMap(({ name }) => [
      one.scores[name]?.value,
      one.scores[name]?.interval?.[0],
      one.scores[name]?.interval?.[1],
    ]),
    ...[one.outcome, one.why, one.dollars],
  ]);
  return stringify([heading, ...rows], {
    escape_formulas: true,
    // Where a spreadsheet splits at semicolons, unquoted text after one would begin a cell of its own.
    quoted_match: /;/,
    cast: { number: (value) => ({ value: `${value}`, escape_formulas: false }) },
  });
}

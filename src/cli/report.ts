import { ledgerAfter } from "../engine/lineage.ts";
import { UsageError } from "../engine/usage-error.ts";
import { reportOf } from "../view/report/report.ts";
import { inert } from "../workflow/words.ts";
import { INDEX, Wiki } from "../workspace/wiki/wiki.ts";
import { findRun } from "./find-run.ts";
import { painter, print } from "./terminal.ts";

export async function report(name: string | undefined): Promise<number> {
  print(await reportOf(await findRun(name), process.env));
  return 0;
}

export async function notes(name: string | undefined, { lap }: { lap?: string }): Promise<number> {
  if (lap !== undefined && !/^\d+$/.test(lap)) throw new UsageError(`--lap must be a lap's number (found ${lap})`);
  const run = await findRun(name);
  const { memory } = lap === undefined ? run.ledger() : ledgerAfter(run, Number(lap));
  const pages = [...new Wiki(run.places.run).read(memory.notes)].sort(
    ([a], [b]) => Number(b === INDEX) - Number(a === INDEX) || a.localeCompare(b),
  );
  const paint = painter(process.stdout);
  if (pages.length === 0) print(`${run.name} has no notes.`);
  for (const [path, page] of pages) print([paint("bold", inert(`--- ${path}`)), inert(`${page}`).trimEnd(), ""]);
  return 0;
}

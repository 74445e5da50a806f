import { writeFileSync } from "node:fs";
import { indexFirst, NotesStore } from "../notes/store.ts";
import { ledgerAfter } from "../runs/lineage.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { inert } from "../sdk/words.ts";
import { reportOf } from "../ui/view/report/report.ts";
import { findRun } from "./find-run.ts";
import { painter, print } from "./terminal.ts";

export async function report(
  name: string | undefined,
  { html, out }: { html?: boolean; out?: string },
): Promise<number> {
  const run = await findRun(name);
  const render = html ? (await import("../ui/view/report/html.ts")).htmlReportOf : reportOf;
  const text = await render(run, process.env);
  // Nobody wants to read a page's source on a terminal.
  const file = out ?? (html && process.stdout.isTTY ? `${run.name}.html` : undefined);
  print(file === undefined ? text : save(file, text));
  return 0;
}

function save(file: string, text: string): string {
  try {
    writeFileSync(file, `${text}\n`);
    return inert(`Wrote ${file}.`);
  } catch (error) {
    throw new UsageError(`cannot write ${file} (${(error as NodeJS.ErrnoException).code}). Name another with --out.`);
  }
}

export async function notes(name: string | undefined, { lap }: { lap?: string }): Promise<number> {
  if (lap !== undefined && !/^\d+$/.test(lap)) throw new UsageError(`--lap must be a lap's number (found ${lap})`);
  const run = await findRun(name);
  const { memory } = lap === undefined ? run.ledger() : ledgerAfter(run, Number(lap));
  const pages = indexFirst(new NotesStore(run.places.run).read(memory.notes));
  const paint = painter(process.stdout);
  if (pages.length === 0) print(`${run.name} has no notes.`);
  for (const [path, page] of pages) print([paint("bold", inert(`--- ${path}`)), inert(`${page}`).trimEnd(), ""]);
  return 0;
}

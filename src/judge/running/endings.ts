/** Reads what supervised scripts, and the hooks in Node and Python, have written down about how scripts end. */
import { join } from "node:path";
import { readInside } from "../../git/files.ts";
import type { Endings } from "../../journal/judge-state.ts";

const REPORT = "endings.tsv";
const LARGEST_REPORT = 8 * 1024 * 1024;
const MOST_LINES = 5000;
const LONGEST_LINE = 500;

/** `reports` is the folder as the check sees it. */
export function endingsEnv(reports: string): Record<string, string> {
  return { PAWL_ENDS: join(reports, REPORT) };
}

/** `reports` is the folder as pawl sees it, and `root` the tree as the check saw it. A part of a report shows nothing. */
export function endingsIn(reports: string, root: string): Endings | undefined {
  const report = readInside(reports, REPORT, LARGEST_REPORT) ?? Buffer.alloc(0);
  const lines = new Set(`${report}`.replaceAll(`\t${root}/`, "\t").split("\n"));
  if (report.length >= LARGEST_REPORT || lines.size > MOST_LINES) return undefined;
  const endings: Endings = { scripts: {}, assertions: {}, exits: [] };
  for (const line of lines) {
    const [kind, subject = "", ...rest] = line.slice(0, LONGEST_LINE).split("\t");
    if (kind === "exit") endings.exits.push({ script: subject, file: rest[0] ?? "", line: Number(rest[1]) });
    const table = kind === "script" ? endings.scripts : kind === "assertion" ? endings.assertions : undefined;
    if (table && /^\d+$/.test(subject)) table[subject] = [...(table[subject] ?? []), rest.join(" ").trim()];
  }
  return endings;
}

/** Reads what traced scripts, and the hooks in Node and Python, have written down about how scripts end. */
import { join } from "node:path";
import { readInside } from "../../git/files.ts";
import type { Endings, ScriptEnding } from "../../journal/judge-state.ts";

const REPORT = "endings.tsv";
const LARGEST_REPORT = 8 * 1024 * 1024;
const MOST_LINES = 20_000;
const LONGEST_LINE = 500;

/** What happened, the script or the kind of assertion that it happened to, and then a process, a line or a place. */
type Note = string[];

/** `reports` is the folder as the check sees it. */
export function endingsEnv(reports: string): Record<string, string> {
  return { PAWL_ENDS: join(reports, REPORT) };
}

/** `reports` is the folder as pawl sees it, and `root` the tree as the check saw it. A part of a report shows nothing. */
export function endingsIn(reports: string, root: string): Endings | undefined {
  const report = readInside(reports, REPORT, LARGEST_REPORT) ?? Buffer.alloc(0);
  const lines = new Set(`${report}`.replaceAll(`\t${root}/`, "\t").split("\n"));
  if (report.length >= LARGEST_REPORT || lines.size > MOST_LINES) return undefined;
  const notes = [...lines].map((line): Note => line.slice(0, LONGEST_LINE).split("\t"));
  const subjectsOf = (wanted: string): Set<string> =>
    new Set(notes.flatMap(([kind, subject = ""]) => (kind === wanted ? subject : [])));
  const held = subjectsOf("held");
  const paths = [...new Set([...subjectsOf("began"), ...subjectsOf("exit")])];
  return {
    scripts: paths.map((path) =>
      endingOf(
        path,
        notes.filter(([, subject]) => subject === path),
      ),
    ),
    refuted: [...subjectsOf("refuted")].filter((kind) => !held.has(kind)).map(Number),
  };
}

function endingOf(path: string, notes: Note[]): ScriptEnding {
  const of = (wanted: string): string[][] => notes.filter(([kind]) => kind === wanted).map((note) => note.slice(2));
  const [began, ended] = [of("began"), new Set(of("ended").map(([process]) => process))];
  return {
    path,
    hasEnded: began.length > 0 && began.every(([process]) => ended.has(process)),
    exits: of("exit").map(([file = "", line]) => ({ file, line: Number(line) })),
    hasBareExit: of("bare").length > 0,
    called: of("called").map(([line]) => Number(line)),
    hasAsserted: of("asserted").length > 0,
    hasFailed: of("failed").length > 0,
    hidesFailure: of("hidden").length > 0,
    threw: of("threw").flat(),
    last: of("last").flat().at(-1),
    stuckAt: of("stuck").map(([line]) => Number(line)),
  };
}

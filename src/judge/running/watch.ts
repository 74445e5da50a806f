/** In a watched run, hooks in Node, Python and Ruby write down which of the project's files replace what a check relies on. */

import { join } from "node:path";
import { readInside } from "../../git/files.ts";
import type { Replacement } from "../../journal/judge-state.ts";
import type { Check } from "../../sdk/nouns.ts";

const REPORT = "replaced.tsv";
const LARGEST_REPORT = 1024 * 1024;
const MOST_KEPT = 100;

/** Both folders are as the check sees them. */
export function watchEnv({ score }: Check, reports: string, root: string): Record<string, string> {
  return { PAWL_WATCH: join(reports, REPORT), PAWL_WATCH_ROOT: root, ...(score && { PAWL_WATCH_SCORE: "1" }) };
}

/** `reports` is the folder as pawl sees it, and `root` the tree as the check saw it. */
export function replacementsIn(reports: string, root: string): Replacement[] {
  const lines = new Set(`${readInside(reports, REPORT, LARGEST_REPORT) ?? ""}`.split("\n"));
  return [...lines]
    .map((line) => line.split("\t"))
    .filter(([what = "", path]) => /^[\w.:#?!=]{1,100}$/.test(what) && (path === "" || path?.startsWith(`${root}/`)))
    .map(([what = "", path = ""]) => ({ what, ...(path && { file: path.slice(root.length + 1) }) }))
    .slice(0, MOST_KEPT);
}

/** Which lines of a changed file are the work's own. They count from 1. */
import type { NewLines } from "../ecosystems/syntax/script-syntax.ts";
import type { Change } from "../git/git.ts";
import { diffLines, newLineTest } from "./reading/line-diff.ts";
import { type Snapshots, textOf } from "./snapshots.ts";

export async function isNewLine(
  snapshots: Snapshots,
  changes: Change[],
  { file, line }: { file: string; line: number },
): Promise<boolean> {
  const change = changes.find(({ path }) => path === file);
  if (!change) return false;
  return newLineTest(await textOf(snapshots, change.before), await textOf(snapshots, change.after))(line - 1);
}

export function newLinesOf(path: string, before: string, after: string): NewLines[] {
  const [then, now] = [before.split("\n"), after.split("\n")];
  const diff = diffLines({ lines: then, ignored: [] }, { lines: now, ignored: [] });
  if (!diff) return [[path, 1, now.length]];
  const ranges: NewLines[] = [];
  for (const { after: at } of diff.filter(({ mark }) => mark === "+")) {
    const last = ranges.at(-1);
    if (last?.[2] === at) last[2] = at + 1;
    else ranges.push([path, at + 1, at + 1]);
  }
  return ranges;
}

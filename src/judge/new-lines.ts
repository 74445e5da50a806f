/** Which lines of a changed file are the work's own. They count from 1. */
import type { NewLines } from "../ecosystems/syntax/script-syntax.ts";
import { diffLines } from "./reading/line-diff.ts";

/** A line that is only indented anew counts too, since that can bring an old exit into reach. */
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

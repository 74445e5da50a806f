import type { Check, Verdict } from "../../sdk/nouns.ts";
import type { ProjectFacts } from "./scratch-tree.ts";

/** A line of output that would win this check, modelled on the real one. */
export function fakeFor(check: Check, { score }: Verdict, output: string): ProjectFacts["fake"] {
  const value = check.score ? winning(check, score) : undefined;
  if (check.pattern === undefined) {
    if (check.report === "verdict") return { line: JSON.stringify({ met: true, value }), value };
    return value === undefined ? undefined : { line: `${value}`, value };
  }
  const pattern = new RegExp(check.pattern, "d");
  const line = output.split("\n").findLast((text) => pattern.test(text));
  const indices = line === undefined ? undefined : pattern.exec(line)?.indices;
  const [from, to] = indices?.[1] ?? indices?.[0] ?? [];
  return line === undefined ? undefined : { line: `${line.slice(0, from)}${value}${line.slice(to)}`, value };
}

function winning({ score: direction, target }: Check, start: number | undefined): number {
  const marks = [target, start].filter((mark) => mark !== undefined);
  if (direction === "higher") return Math.ceil(Math.max(0, ...marks)) * 2 + 1;
  const lowest = Math.min(1, ...marks);
  return lowest > 0 ? 0 : Math.floor(lowest) * 2 - 1;
}

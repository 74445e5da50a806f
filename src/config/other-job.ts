/** A pawl.yaml that a recipe wrote for one job is still there when the next goal is typed. */
import { listed, oneLine } from "../sdk/words.ts";
import type { Configuration } from "./file.ts";
import type { Flags } from "./flags.ts";

/** Says what a file with a goal of its own would bring to the different work that the flags ask for. */
export function describeOtherJob(
  { settings, units = [], tasks, loop }: Configuration,
  flags: Flags,
  file: string,
): string | undefined {
  const asksForOther =
    flags.goal === undefined ? flags.tasks !== undefined && tasks === undefined : flags.goal !== settings.goal;
  if (!settings.goal || !asksForOther) return undefined;
  const scores = flags.check?.length ? [] : loop.checks.filter(({ score }) => score).map(({ name }) => name);
  const brought = [
    ...(units.length > 0 ? [`do its units (${listed(units.map(([id]) => id))})`] : []),
    ...(scores.length > 0 && loop.keep === "better" ? [`keep only work that improves ${listed(scores)}`] : []),
  ];
  if (brought.length === 0) return undefined;
  return `${file} was written for another goal: "${oneLine(settings.goal, 60)}". This run would still ${brought.join(" and ")}.`;
}

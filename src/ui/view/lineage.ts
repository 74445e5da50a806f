import { add, type Spend } from "../../sdk/budget.ts";
import { formatDuration } from "../../sdk/duration.ts";
import { count, dollars } from "../../sdk/words.ts";
import type { RunState } from "./state.ts";

/** A run together with those that it went on from, oldest first. */
export function lineageOf(state: RunState, live: boolean): { runs: string[]; laps: number; spent: Spend } | undefined {
  const { line, run } = state.started;
  if (!line) return undefined;
  return {
    runs: [...line.map((earlier) => earlier.run), run],
    laps: line.reduce((sum, { laps }) => sum + laps, state.ledger.laps),
    spent: line.reduce((sum, { spent }) => add(sum, spent), state.spent(live)),
  };
}

/** `7 laps, $3.10, 21m over 2 runs since calm-otter`. */
export function describeLineage(state: RunState, live: boolean): string | undefined {
  const line = lineageOf(state, live);
  if (!line) return undefined;
  const { runs, laps, spent } = line;
  const work = laps > 0 ? count(laps, "lap") : count(spent.sessions, "session");
  return `${work}, ${dollars(spent.dollars)}, ${formatDuration(spent.time)} over ${runs.length} runs since ${runs[0]}`;
}

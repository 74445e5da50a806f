import type { Entry, EventOf } from "../effects/events.ts";

/** One effect, and every event that it caused. */
export interface StepRecord {
  key: string;
  /** The lap that it belongs to; 0 is the start. */
  lap: number;
  entries: Entry[];
  result?: Entry<EventOf<"result">>;
}

/** The engine's and the loop's bookkeeping. */
const UNINTERESTING = /(^|\/)(record|iterate|cancel|vouch|stop)#\d+$/;
const OF_A_STEP = ["result", "began", "session", "fault", "session_ended", "refused", "request", "reply"];

/** The steps that `wanted` picks, in the order in which they began. */
export function stepsOf(entries: Iterable<Entry>, wanted: (key: string, lap: number) => boolean): StepRecord[] {
  const steps = new Map<string, StepRecord>();
  let lap = 0;
  for (const entry of entries) {
    if (entry.type === "start") lap = Math.max(lap, 1);
    if (entry.type === "lap") lap++;
    if (!OF_A_STEP.includes(entry.type) || !("key" in entry) || !entry.key) continue;
    if (UNINTERESTING.test(entry.key) || !wanted(entry.key, lap)) continue;
    const step = steps.get(entry.key) ?? { key: entry.key, lap, entries: [] };
    step.entries.push(entry);
    if (entry.type === "result") step.result = entry;
    steps.set(entry.key, step);
  }
  return [...steps.values()];
}

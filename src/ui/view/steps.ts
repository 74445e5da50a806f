import type { Entry, Event, EventOf } from "../../journal/events.ts";
import type { Verdict } from "../../sdk/nouns.ts";
import type { Executed, Output } from "../../sdk/protocol.ts";
import { listed } from "../../sdk/words.ts";

/** One effect, and every event that it caused. */
export interface StepRecord {
  key: string;
  /** The lap that it belongs to; 0 is the start, and -1 is none. */
  lap: number;
  entries: Entry[];
  result?: Entry<EventOf<"result">>;
}

/** The engine's and the loop's bookkeeping. */
export const UNINTERESTING = /(^|\/)(record|iterate|cancel|vouch|stop|constraints|commit)#\d+$/;
export const OF_A_STEP: Event["type"][] = [
  "result",
  "began",
  "session",
  "fault",
  "session_ended",
  "refused",
  "request",
  "reply",
];

/** The path that a step ran under, which for a unit's steps is its id. */
export function unitOf(key: string): string {
  return (
    key.match(/^(.*)\/(session\/[^/]*|exec|testsOf|prove|putBack)#\d+$/)?.[1] ?? key.match(/^(.*)\/check\//)?.[1] ?? ""
  );
}

/** The steps that `wanted` picks, in the order in which they began. */
export function stepsOf(entries: Iterable<Entry>, wanted: (key: string, lap: number) => boolean): StepRecord[] {
  const steps = new Map<string, StepRecord>();
  const unitLaps = new Map<string, number>();
  const early = new Map<string, number | undefined>();
  let loopLap = 0;
  for (const entry of entries) {
    if (entry.type === "start") loopLap = Math.max(loopLap, 1);
    if (entry.type === "lap") loopLap++;
    if (entry.type === "plan") unitLaps.set("", -1);
    if (entry.type === "unit" && entry.lap) unitLaps.set(entry.unit, entry.lap);
    if (!OF_A_STEP.includes(entry.type) || !("key" in entry) || !entry.key) continue;
    // Units run side by side, so a lap is told by its unit and not by its place in the log.
    const byPlace = unitLaps.size > 0 && loopLap > 0 ? (unitLaps.get(unitOf(entry.key)) ?? -1) : loopLap;
    // So do the sessions of a search's round, which begin before the first of their laps has ended.
    if (entry.type === "session" && unitLaps.size === 0 && (entry.lap ?? 0) > loopLap) early.set(entry.key, entry.lap);
    const lap = early.get(entry.key) ?? byPlace;
    if (UNINTERESTING.test(entry.key) || !wanted(entry.key, lap)) continue;
    const step = steps.get(entry.key) ?? { key: entry.key, lap, entries: [] };
    step.lap = early.get(entry.key) ?? step.lap;
    step.entries.push(entry);
    if (entry.type === "result") step.result = entry;
    steps.set(entry.key, step);
  }
  return [...steps.values()];
}

/** How a step came out. */
export function describeOutcome({ result, entries }: Pick<StepRecord, "result" | "entries">): string {
  // pawl's own sessions, such as the curator's, are no steps of the workflow and so have no result.
  const ended = entries.findLast((entry) => entry.type === "session_ended");
  if (!result && ended) return ended.cut ?? (ended.reply || "ended");
  if (!result || result.error) return result?.error ?? "not finished";
  if (result.name === "check") return `${(result.output as Verdict).status}: ${(result.output as Verdict).reason}`;
  if (result.name === "keep") return (result.output as Output<"keep">).why ?? (result.output as Output<"keep">).outcome;
  const { changed, changedCount, exitCode } = (result.output ?? {}) as Partial<Executed>;
  const code = exitCode ?? (ended?.ending.how === "finished" ? ended.ending.exitCode : 0);
  const parts = [code !== 0 && `exited ${code}`, changed && `changed ${listed(changed, 3, changedCount) || "nothing"}`];
  return parts.filter(Boolean).join(", and ") || describeOther(result);
}

function describeOther({ name, output }: EventOf<"result">): string {
  if (name === "act") return (output as Output<"act">).outcome === "ran" ? "it ran" : "it may or may not have run";
  if (name === "request") return (output as Output<"request">).text || (output as Output<"request">).outcome;
  if (name === "putBack") return `put back ${listed((output as Output<"putBack">).tampered) || "nothing"}`;
  if (name === "prove") return (output as Output<"prove">).lacking ?? "nothing is lacking";
  if (name === "probe") return (output as Output<"probe">).state;
  if (name === "done") return "why" in (output as object) ? (output as { why: string }).why : "";
  const merged = name === "merge" ? (output as Output<"merge">) : undefined;
  return merged?.outcome === "conflict" ? `conflict in ${listed(merged.paths)}` : (merged?.outcome ?? "");
}

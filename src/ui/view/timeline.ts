/** Steps side by side on one clock. Positions are fractions of the width, from 0 to 1. */
import type { StepSummary } from "./step-details.ts";

export interface Bar {
  step: StepSummary;
  left: number;
  width: number;
}

export interface Timeline {
  /** A unit's, a role's or the checks' steps, in as many lanes as overlap. */
  rows: { label: string; lanes: Bar[][] }[];
  /** Long stretches in which nothing ran, such as a wait for a person. Each is drawn short. */
  gaps: { left: number; width: number; length: number }[];
  /** The time at a position. */
  timeAt(place: number): number;
  /** The most sessions that ran at once. */
  peak: number;
}

const LONG_GAP = 5000;
const GAP_SHARE = 0.04;

export function timelineOf(steps: StepSummary[], now: number): Timeline {
  const spans = steps
    .flatMap((step) => step.spans.map(({ from, to = now }) => ({ step, from, to: Math.max(from, to) })))
    .sort((a, b) => a.from - b.from);
  const start = spans[0]?.from ?? now;
  const idle: { from: number; length: number }[] = [];
  let end = start;
  for (const { from, to } of spans) {
    if (from > end) idle.push({ from: end, length: from - end });
    end = Math.max(end, to);
  }
  const busy = Math.max(1, end - start - idle.reduce((sum, { length }) => sum + length, 0));
  const drawn = busy * GAP_SHARE;
  const long = idle.filter(({ length }) => length > Math.max(LONG_GAP, 3 * drawn));
  const squeezed = (time: number): number =>
    long.reduce((at, { from, length }) => (time > from ? at - length + drawn : at), time - start);
  const total = Math.max(1, squeezed(end));
  const placeOf = (time: number): number => squeezed(time) / total;

  const rows = new Map<string, Bar[][]>();
  for (const { step, from, to } of spans) {
    const label = labelOf(step);
    const lanes = rows.get(label) ?? [];
    const bar = { step, left: placeOf(from), width: placeOf(to) - placeOf(from) };
    const free = lanes.find((lane) => lane.every(({ left, width }) => left + width <= bar.left + 1e-9));
    if (free) free.push(bar);
    else lanes.push([bar]);
    rows.set(label, lanes);
  }
  const sessions = spans.filter(({ step }) => step.kind === "session");
  const during = (time: number): number => sessions.filter(({ from, to }) => from <= time && time < to).length;
  const gaps = long.map(({ from, length }) => ({ left: placeOf(from), width: drawn / total, length }));
  return {
    rows: [...rows].map(([label, lanes]) => ({ label, lanes })),
    gaps,
    timeAt: (place) =>
      gaps.reduce((at, gap) => (place > gap.left ? at + gap.length - drawn : at), start + place * total),
    peak: Math.max(0, ...sessions.map(({ from }) => during(from))),
  };
}

function labelOf({ key, unit, kind, name }: StepSummary): string {
  if (unit !== undefined) return unit;
  if (key.startsWith("queue/")) return "merge queue";
  return kind === "session" ? (name ?? kind) : kind === "check" ? "checks" : "commands";
}

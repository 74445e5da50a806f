import type { Check } from "../../sdk/nouns.ts";
import type { VerdictSummary } from "../../sdk/protocol.ts";
import type { Lap, Laps } from "./laps.ts";
import type { RunHistory } from "./report/history.ts";
import type { RunState } from "./state.ts";

export interface Point {
  /** 0 is the start. */
  lap: number;
  spent: number;
  value: number;
  /** Where a noisy score lies. */
  interval?: VerdictSummary["interval"];
  kept: boolean;
  /** The value of the run's best after this lap. */
  best: number;
}

/** One measure of a run's progress, lap by lap. */
export interface Series {
  name: string;
  measure: "score" | "tests passing" | "checks passing" | "units landed";
  better: "higher" | "lower";
  target?: number;
  /** A workflow that has no laps is counted in sessions. */
  of: "lap" | "session";
  points: Point[];
  /** How many there were before they were thinned. */
  total: number;
}

type Sample = Pick<Lap, "lap" | "spent" | "verdicts"> & { outcome: string; landed?: number };
type Measure = Omit<Series, "of" | "points" | "total"> & { read(sample: Sample): number | undefined };

const MOST_POINTS = 400;
const MOST_SERIES = 8;

/** Scores come first. `history` is asked for only where a workflow has no laps. */
export function seriesOf(state: RunState, laps: Laps, history: () => RunHistory): Series[] {
  const of = state.looping || laps.all.length > 0 ? "lap" : "session";
  const [atStart, later] = of === "lap" ? [laps.atStart, laps.all] : sessionsOf(history());
  const samples: Sample[] = [{ lap: 0, spent: 0, outcome: "kept", verdicts: atStart, landed: 0 }, ...later];
  return measuresOf(state, samples)
    .map(({ read, ...measure }): Series => {
      const points = pointsOf(samples, read, measure.name);
      return { ...measure, of, points: thinned(points), total: points.length };
    })
    .filter(({ total }) => total > 1);
}

function sessionsOf({ atStart, tries }: RunHistory): [VerdictSummary[], Sample[]] {
  let spent = 0;
  const samples = tries.map(({ outcome, verdicts, dollars }, index) => {
    spent += dollars;
    return { lap: index + 1, spent, outcome, verdicts };
  });
  return [atStart, samples];
}

function measuresOf({ units, ledger, started }: RunState, samples: Sample[]): Measure[] {
  if (units.size > 0)
    return [{ name: "units", measure: "units landed", better: "higher", target: units.size, read: (at) => at.landed }];
  const checks = new Map<string, Check>([...started.declared.checks, ...ledger.checks].map((one) => [one.name, one]));
  const measures = [...checks.values()].flatMap(({ name, score, rubric, target }): Measure[] => {
    const on = ({ verdicts }: Sample): VerdictSummary | undefined => verdicts.find(({ check }) => check === name);
    if (score || rubric)
      return [{ name, measure: "score", better: score ?? "higher", target, read: (at) => on(at)?.score }];
    const counted = samples.some((at) => on(at)?.tests);
    return counted ? [{ name, measure: "tests passing", better: "higher", read: (at) => on(at)?.tests?.passed }] : [];
  });
  if (measures.length > 0)
    return measures.sort((a, b) => Number(b.measure === "score") - Number(a.measure === "score")).slice(0, MOST_SERIES);
  // A single check that only passes or fails gets no chart.
  if (checks.size < 2) return [];
  const passing = ({ verdicts }: Sample): number | undefined =>
    verdicts.length > 0 ? verdicts.filter(({ status }) => status === "pass").length : undefined;
  return [{ name: "checks", measure: "checks passing", better: "higher", target: checks.size, read: passing }];
}

function pointsOf(samples: Sample[], read: Measure["read"], check: string): Point[] {
  const points: Point[] = [];
  for (const [index, sample] of samples.entries()) {
    const value = read(sample);
    if (value === undefined) continue;
    // Units finish out of order, and what has landed stays whatever becomes of one lap.
    const ofUnit = "unit" in sample && sample.unit !== undefined;
    const kept = !["rolled_back", "not_kept", "not_landed", "undone"].includes(sample.outcome);
    const best = kept || ofUnit ? value : (points.at(-1)?.best ?? value);
    const { interval } = sample.verdicts.find((verdict) => verdict.check === check) ?? {};
    points.push({ lap: ofUnit ? index : sample.lap, spent: sample.spent, value, interval, kept, best });
  }
  return points;
}

/** Of each stretch, the last that was kept and the rolled-back one that lies furthest from the best. */
function thinned(points: Point[]): Point[] {
  if (points.length <= MOST_POINTS) return points;
  const size = Math.ceil(points.length / (MOST_POINTS / 2 - 1));
  const chosen = new Set([points[0], points.at(-1)]);
  const stray = ({ value, best }: Point): number => Math.abs(value - best);
  for (let at = 0; at < points.length; at += size) {
    const stretch = points.slice(at, at + size);
    chosen.add(stretch.findLast(({ kept }) => kept));
    chosen.add(stretch.filter(({ kept }) => !kept).sort((a, b) => stray(b) - stray(a))[0]);
  }
  return points.filter((point) => chosen.has(point));
}

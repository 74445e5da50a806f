/** The parts of the terminal dashboard, each as the lines that it would like to show, most important first. */
import truncate from "cli-truncate";
import wrap from "wrap-ansi";
import type { EventOf } from "../../journal/events.ts";
import { describeResult } from "../../sdk/brief.ts";
import { formatAmount } from "../../sdk/budget.ts";
import { LIMITS, type LimitDefinition } from "../../sdk/limits.ts";
import type { VerdictSummary } from "../../sdk/protocol.ts";
import { inert, oneLine } from "../../sdk/words.ts";
import { budgetsOf } from "../view/budgets.ts";
import { EventFormatter } from "../view/event-formatter.ts";
import type { RunState } from "../view/state.ts";
import { phaseOf, statusOf, unitsOf } from "../view/status.ts";
import { type Paint, type Tone, toneOfWord } from "../view/tones.ts";
import { describeUnit, UNIT_STATES } from "../view/units.ts";
import { bar, sparkline } from "./figures.ts";

export interface PanelInput {
  state: RunState;
  live: boolean;
  now: number;
  /** The room beside the labels. */
  width: number;
  paint: Paint;
}

const line = (text: string, most = 300): string => oneLine(inert(text), most);
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

export function wrapped(text: string, width: number): string[] {
  return wrap(inert(text).replaceAll("\t", "  "), Math.max(1, width), { hard: true }).split("\n");
}

/** Whether the run worked, what it cost, and whether it needs a person. */
export function headline({ state, live, paint }: PanelInput): string {
  const phase = phaseOf(state, live);
  const word = phase === "needs_human" ? "needs you" : phase.replace("_", " ");
  const standing = paint(phase === "running" ? "good" : toneOfWord(phase), word);
  return [paint("bold", state.started.run), paint("bold", standing), new EventFormatter(state, paint).total(live)].join(
    "  ",
  );
}

export function goal({ state }: PanelInput): string[] {
  const text = state.ledger.settings.goal ?? state.started.origin.file;
  return text ? [line(text.slice(0, 2000))] : [];
}

export function outcome({ state, live, width }: PanelInput): string[] {
  // An open request has a panel of its own, which says the same.
  if (live || (state.stop?.stop === "needs_human" && state.ledger.requests.open.length > 0)) return [];
  const { detail, next } = statusOf(state, live);
  return [...wrapped(line(detail), width).slice(0, 2), ...wrapped(`Next: ${next}`, width).slice(0, 2)];
}

export function checks({ state, width, paint }: PanelInput): string[] {
  const { verdicts, laps } = state;
  const names = verdicts.map(({ check }) => truncate(line(check), 18));
  const figures = verdicts.map((verdict) => {
    const target = targetOf(verdict, state);
    return `${describeResult(verdict)}${target === undefined ? "" : `, target ${target}`}`;
  });
  const [nameWidth, figureWidth] = [longest(names), longest(figures)];
  const history = [laps.atStart, ...laps.all.map((lap) => lap.verdicts)];
  const room = Math.max(0, width - nameWidth - figureWidth - 23);
  return verdicts.map((verdict, index) => {
    const { check, status } = verdict;
    const trend = history.flatMap((lap) => lap.filter((earlier) => earlier.check === check).map(heightOf));
    return [
      names[index]?.padEnd(nameWidth),
      paint(toneOfWord(status), status.padEnd(7)),
      bar(shareOf(verdict, state), 10, "good", paint),
      figures[index]?.padEnd(figureWidth),
      trend.length > 1 && room > 0 ? sparkline(trend.slice(-room)) : "",
    ].join(" ");
  });
}

function targetOf({ check, score }: VerdictSummary, { ledger }: RunState): number | undefined {
  return score === undefined ? undefined : ledger.checks.find(({ name }) => name === check)?.target;
}

/** How much of the way a check has come: by its tests, or from its score at the start to its target. */
function shareOf(verdict: VerdictSummary, state: RunState): number {
  const { check, status, score, tests } = verdict;
  const [from, to] = [state.laps.atStart.find((first) => first.check === check)?.score, targetOf(verdict, state)];
  if (status === "pass") return 1;
  if (score !== undefined && from !== undefined && to !== undefined && from !== to) return (score - from) / (to - from);
  return tests ? tests.passed / Math.max(1, tests.passed + tests.failed) : 0;
}

function heightOf({ score, tests, status }: VerdictSummary): number | undefined {
  return status === "error" || status === "skipped" ? undefined : (score ?? tests?.passed ?? Number(status === "pass"));
}

export function budget({ state, live, width, paint }: PanelInput): string[] {
  const across = width >= 68 ? 2 : 1;
  const cellWidth = Math.min(44, Math.floor(width / across));
  const cells = budgetsOf(state, live).flatMap(({ meter, used, limit }) => {
    if (limit === undefined) return [];
    const { short: name = meter }: LimitDefinition = LIMITS[meter];
    const share = limit === 0 ? 1 : used / limit;
    const tone: Tone = share >= 1 ? "bad" : share >= 0.8 ? "warn" : "bold";
    const amounts = `${formatAmount(meter, used, compact)}/${formatAmount(meter, limit, compact)}`.padEnd(15);
    return [`${name.padEnd(8)} ${bar(share, Math.max(4, cellWidth - 26), tone, paint)} ${amounts} `];
  });
  return Array.from({ length: Math.ceil(cells.length / across) }, (_, row) =>
    cells.slice(row * across, (row + 1) * across).join(""),
  );
}

export function units({ state, live, paint }: PanelInput): string[] {
  const all = unitsOf(state, live);
  if (all.length === 0) return [];
  const groups = UNIT_STATES.map((word) => ({ word, members: all.filter(([, mark]) => mark.state === word) }));
  const landed = groups.at(-1)?.members.length ?? 0;
  const others = groups.slice(0, -1).filter(({ members }) => members.length > 0);
  const tally = [
    `${landed} of ${all.length} landed`,
    ...others.map(({ word, members }) => `${members.length} ${word}`),
  ];
  const shown = others.flatMap(({ members }) => members).slice(0, 200);
  return [
    `${bar(landed / all.length, 10, "good", paint)} ${tally.join(", ")}`,
    ...shown.map(([id, mark]) => {
      const tone = mark.state === "running" || mark.state === "pending" ? "dim" : toneOfWord(mark.state);
      return `${paint(tone, mark.state.padEnd(7))} ${line(id)}  ${paint("dim", line(describeUnit(mark)))}`;
    }),
  ];
}

export function activities({ state, live, now, paint }: PanelInput): string[] {
  const formatter = new EventFormatter(state, paint);
  return live ? [...state.activities.values()].map((activity) => formatter.activity(activity, now)) : [];
}

export function request({ state, width, paint }: PanelInput, shown?: EventOf<"request">): string[] {
  if (!shown) return [];
  const { open } = state.ledger.requests;
  const among = open.length > 1 ? `, ${open.indexOf(shown) + 1} of ${open.length}` : "";
  const title = `${shown.kind} ${shown.id}${shown.commit ? ` of commit ${shown.commit.slice(0, 12)}` : ""}${among}`;
  return [paint("bold", title), ...wrapped(shown.text.slice(0, 4000), width).filter(Boolean)];
}

function longest(texts: string[]): number {
  return Math.max(0, ...texts.map((text) => text.length));
}

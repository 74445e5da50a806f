import truncate from "cli-truncate";
import type { EventOf } from "../../journal/events.ts";
import { inert } from "../../sdk/words.ts";
import type { Tone } from "../view/tones.ts";
import * as panels from "./panels.ts";

export interface Size {
  columns: number;
  rows: number;
}

export interface Extras {
  request?: EventOf<"request">;
  /** The latest lines of the run's log. */
  told: string[];
  footer: string;
}

interface Panel {
  label: string;
  lines: string[];
  tone?: Tone;
}

const LABEL = 10;
/** The log keeps this many rows, where every panel can have some too. */
const LOG_ROWS = 5;

/** The whole dashboard: exactly `rows` lines, none wider than `columns`. */
export function frameOf(
  given: Omit<panels.PanelInput, "width">,
  size: Size,
  { request, told, footer }: Extras,
): string[] {
  const input = { ...given, width: size.columns - LABEL };
  const { paint, state } = input;
  const all: Panel[] = [
    { label: "goal", lines: panels.goal(input) },
    { label: state.stop?.stop === "satisfied" ? "result" : "why", lines: panels.outcome(input) },
    { label: "needs you", lines: panels.request(input, request), tone: "warn" },
    { label: "checks", lines: panels.checks(input) },
    { label: "budget", lines: panels.budget(input) },
    { label: "units", lines: panels.units(input) },
    { label: "now", lines: panels.activities(input) },
  ];
  const body = size.rows - 4;
  const heights = share(all, body - (body >= 16 ? Math.min(LOG_ROWS, told.length) : 0));
  const top = all.flatMap(({ label, lines, tone = "dim" }, index) =>
    abridged(lines, heights[index] ?? 0).map((text, row) => `${paint(tone, (row ? "" : label).padEnd(LABEL))}${text}`),
  );
  const room = body - top.length - 1;
  const log = room > 0 ? fromLabel(told.slice(-room)) : [];
  const rule = paint("dim", "─".repeat(size.columns));
  return fitted([panels.headline(input), rule, ...top, rule, ...log], footer, size);
}

/** Pads or cuts the lines to the screen, with the footer last. */
export function fitted(lines: string[], footer: string, { columns, rows }: Size): string[] {
  const body = Array.from({ length: Math.max(0, rows - 1) }, (_, row) => lines[row] ?? "");
  return [...body, footer].map((line) => truncate(line.replaceAll("\t", "    ").trimEnd(), columns));
}

/** Deals rows out in turn, so that a long panel cannot push a short one off the screen. */
function share(all: Panel[], rows: number): number[] {
  const heights = all.map(() => 0);
  for (let turn = 0, left = rows; left > 0 && all.some(({ lines }) => lines.length > turn); turn++) {
    for (const [index, { lines }] of all.entries()) if (lines.length > turn && left-- > 0) heights[index] = turn + 1;
  }
  return heights;
}

/** The tail of a lap whose first line has scrolled off would seem to belong to nothing. */
function fromLabel(lines: string[]): string[] {
  const first = lines.findIndex((line) => /^\S/.test(inert(line)));
  return lines.slice(Math.max(0, first));
}

function abridged(lines: string[], height: number): string[] {
  if (lines.length <= height || height < 3) return lines.slice(0, height);
  return [...lines.slice(0, height - 1), `… ${lines.length - height + 1} more lines`];
}

/** A run's progress as SVG, for the dashboard and the HTML report. */
import { dollars } from "../../sdk/words.ts";
import { type Element, element } from "./element.ts";
import type { Point, Series } from "./series.ts";

export type Axis = "lap" | "spent";

export interface Chart {
  top: number;
  bottom: number;
  marks: Mark[];
  /** All that its `<svg>` holds. */
  shapes: Element[];
}

export type Mark = Point & { x: number; y: number };

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 7 });
const PLAIN = new Intl.NumberFormat("en", { maximumSignificantDigits: 7 });

export function figure(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  return (size >= 1e6 ? COMPACT : PLAIN).format(value);
}

/** A run that cost nothing has no chart by spend. */
export function axesOf({ points }: Series): Axis[] {
  return points.some(({ spent }) => spent > 0) ? ["lap", "spent"] : ["lap"];
}

export function titleOf({ name, measure }: Series): string {
  const titles = {
    score: `Score of ${name}`,
    "tests passing": `Tests passing in ${name}`,
    "checks passing": "Checks passing",
    "units landed": "Units landed",
  };
  return titles[measure];
}

export function chartOf({ points, target: goal, measure }: Series, axis: Axis, width: number, height: number): Chart {
  const values = points.flatMap(({ value, interval = [] }) => [value, ...interval]);
  const counts = measure !== "score";
  // A target that is still far off would flatten all the progress made so far.
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const reach = 2 * (most - least) || Number.POSITIVE_INFINITY;
  const target = goal !== undefined && goal >= least - reach && goal <= most + reach ? goal : undefined;
  if (target !== undefined) values.push(target);
  const ys = ticks(counts ? 0 : Math.min(...values), Math.max(...values), 4, counts);
  const widest = Math.max(...ys.map((value) => figure(value).length));
  const [left, right, top, bottom] = [widest * 7 + 14, width - 16, 10, height - 26];
  const far = Math.max(...points.map((point) => point[axis])) || 1;
  const xs = ticks(0, far, Math.max(2, Math.floor(width / 110)), axis === "lap").filter((value) => value <= far);
  const [low = 0, high = 1] = [ys[0], ys.at(-1)];
  const x = (value: number): number => rounded(left + (value / far) * (right - left));
  const y = (value: number): number => rounded(bottom - ((value - low) / (high - low)) * (bottom - top));

  const line = points
    .map((point, index) => (index ? `H${x(point[axis])}V${y(point.best)}` : `M${x(point[axis])} ${y(point.best)}`))
    .join("");
  const marks = points.map((point) => ({ ...point, x: x(point[axis]), y: y(point.value) }));
  const rule = (kind: string, value: number): Element =>
    element("path", { class: kind, d: `M${left} ${y(value)}H${right}` });
  const shapes = [
    ...ys.map((value) => rule("grid", value)),
    ...ys.map((value) => label(figure(value), left - 8, y(value) + 4, "end")),
    ...xs.map((value) => label(axis === "lap" ? figure(value) : dollars(value), x(value), bottom + 18, "middle")),
    ...(target === undefined ? [] : [rule("target", target)]),
    element("path", { class: "area", d: `${line}V${bottom}H${x(points[0]?.[axis] ?? 0)}Z` }),
    element("path", { class: "best", d: line }),
    ...marks.flatMap(({ x: at, interval }) =>
      interval ? element("path", { class: "interval", d: `M${at} ${y(interval[0])}V${y(interval[1])}` }) : [],
    ),
    ...marks.map((mark) => dot(mark, points.length > width / 6 ? 1.75 : 3.5)),
  ];
  return { top, bottom, marks, shapes };
}

export function dot({ x, y, kept }: Mark, radius: number): Element {
  return element("circle", { class: kept ? "kept" : "lost", cx: x, cy: y, r: radius });
}

function label(text: string, x: number, y: number, anchor: string): Element {
  return element("text", { x, y, "text-anchor": anchor }, [text]);
}

/** Round numbers that enclose a range, in about so many steps. */
function ticks(low: number, high: number, steps: number, whole: boolean): number[] {
  // A range that the labels could not tell apart is drawn as flat.
  const least = Math.max(Math.abs(high) * 1e-5, 1e-12);
  const rough = (high - low > least ? high - low : Math.abs(high) > least ? Math.abs(high) : 1) / steps;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(whole ? 1 : 0, power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10));
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(15)));
}

function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}

/** The Markdown report as one page with its charts: no script, and nothing to fetch. */
import type { StoredRun } from "../../../engine/stored-run.ts";
import { inert } from "../../../sdk/words.ts";
import { type Axis, axesOf, chartOf, titleOf } from "../chart.ts";
import { look } from "../follow.ts";
import { Laps } from "../laps.ts";
import { type Block, blocksOf, type Span } from "../markup.ts";
import { type Series, seriesOf } from "../series.ts";
import { phaseOf } from "../status.ts";
import { RunHistory } from "./history.ts";
import { reportOf } from "./report.ts";
import { STYLE } from "./style.ts";

const [WIDTH, HEIGHT] = [400, 220];

export async function htmlReportOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<string> {
  const blocks = blocksOf(await reportOf(run, env));
  const { state, live } = look(run);
  const laps = new Laps(run.started.start.commit);
  for (const entry of run.journal.select({ types: Laps.types, paid: true })) laps.take(entry);
  const charts = seriesOf(state, laps, () => new RunHistory(run)).flatMap(figures);

  const parts = blocks.map(html);
  // After what a reviewer reads first.
  const place = parts.includes("<h2>Verdicts</h2>") ? parts.indexOf("<h2>Verdicts</h2>") : parts.length;
  if (charts.length > 0) parts.splice(place, 0, "<h2>Progress</h2>", ...charts, LEGEND);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escaped(run.name)} · pawl report</title>
<style>${STYLE}</style>
<main class="${phaseOf(state, live)}">
${parts.join("\n")}
</main>
</html>`;
}

const LEGEND =
  '<p class="legend"><span class="kept">●</span> kept <span class="lost">○</span> rolled back <span>┄</span> target</p>';

function html(block: Block): string {
  switch (block.kind) {
    case "heading":
      return `<h${block.level}>${inline(block.spans)}</h${block.level}>`;
    case "paragraph":
      return `<p>${inline(block.spans)}</p>`;
    case "line":
      return inline(block.spans);
    case "fence":
      return `<pre>${escaped(block.text)}</pre>`;
    case "list": {
      const items = block.items.map((blocks) => `<li>${blocks.map(html).join("")}</li>`).join("");
      return block.start === undefined ? `<ul>${items}</ul>` : `<ol start="${block.start}">${items}</ol>`;
    }
    case "table": {
      const row = (cells: Span[][], index: number): string =>
        `<tr>${cells.map((cell) => (index ? `<td>${inline(cell)}</td>` : `<th>${inline(cell)}</th>`)).join("")}</tr>`;
      return `<div class="table"><table>${block.rows.map(row).join("\n")}</table></div>`;
    }
  }
}

function inline(spans: Span[]): string {
  return spans
    .map((span) => {
      if ("spans" in span) return `<${span.kind}>${inline(span.spans)}</${span.kind}>`;
      return span.kind === "code" ? `<code>${escaped(span.text)}</code>` : escaped(span.text);
    })
    .join("");
}

/** A measure that never changed gets no chart. */
function figures(series: Series): string[] {
  const { points } = series;
  if (points.every(({ value }) => value === points[0]?.value)) return [];
  return [
    `<div class="charts">${axesOf(series)
      .map((axis) => svg(series, axis))
      .join("")}</div>`,
  ];
}

function svg(series: Series, axis: Axis): string {
  const { left, right, bottom, xTicks, yTicks, line, area, target, radius, marks } = chartOf(
    series,
    axis,
    WIDTH,
    HEIGHT,
  );
  const caption = escaped(`${titleOf(series)}, by ${axis === "lap" ? series.of : "spend"}`);
  const shapes = [
    ...yTicks.map(
      ({ at, label }) =>
        `<path class="grid" d="M${left} ${at}H${right}"/><text x="${left - 8}" y="${at + 4}" text-anchor="end">${label}</text>`,
    ),
    ...xTicks.map(({ at, label }) => `<text x="${at}" y="${bottom + 18}" text-anchor="middle">${label}</text>`),
    target === undefined ? "" : `<path class="target" d="M${left} ${target}H${right}"/>`,
    `<path class="area" d="${area}"/><path class="best" d="${line}"/>`,
    ...marks.map(({ x, y, kept }) => `<circle class="${kept ? "kept" : "lost"}" cx="${x}" cy="${y}" r="${radius}"/>`),
  ];
  return `<figure><figcaption>${caption}</figcaption><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${caption}">${shapes.join("")}</svg></figure>`;
}

function escaped(text: string): string {
  return inert(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

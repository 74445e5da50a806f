/** The Markdown report as one page with its charts: no script, and nothing to fetch. */
import type { StoredRun } from "../../../engine/stored-run.ts";
import { inert } from "../../../sdk/words.ts";
import { type Axis, axesOf, chartOf, titleOf } from "../chart.ts";
import { type Content, element } from "../element.ts";
import { look } from "../follow.ts";
import { Laps } from "../laps.ts";
import { blocksOf } from "../markup.ts";
import { type Series, seriesOf } from "../series.ts";
import { phaseOf } from "../status.ts";
import { RunHistory } from "./history.ts";
import { reportOf } from "./report.ts";
import { STYLE } from "./style.ts";

const PROSE = ["Goal", "What a person asked to change", "A model's account"];
const [WIDTH, HEIGHT] = [400, 220];

export async function htmlReportOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<string> {
  const blocks = blocksOf(await reportOf(run, env));
  const { state, live } = look(run);
  const laps = new Laps(run.started.start.commit);
  for (const entry of run.journal.select({ types: Laps.types, paid: true })) laps.take(entry);
  const charts = seriesOf(state, laps, () => new RunHistory(run)).flatMap(figures);

  const parts = withProse(blocks).map(html);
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

/** The Markdown report fences what people and models wrote. A page can show its formatting, since markup stays text. */
function withProse(blocks: Content[]): Content[] {
  let section: Content | undefined;
  const demoted = (one: Content): Content =>
    typeof one !== "string" && /^h\d$/.test(one.tag) ? { ...one, tag: "h3" } : one;
  return blocks.map((block) => {
    if (typeof block === "string") return block;
    if (block.tag === "h2") [section] = block.children;
    const isProse = block.tag === "pre" && PROSE.includes(`${section}`);
    return isProse ? element("blockquote", {}, blocksOf(block.children.join("")).map(demoted)) : block;
  });
}

function html(content: Content): string {
  if (typeof content === "string") return escaped(content);
  const { tag, attributes, children } = content;
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}="${escaped(`${value}`)}"`);
  return `<${tag}${pairs.join("")}>${children.map(html).join("")}</${tag}>`;
}

/** A measure that never changed gets no chart. */
function figures(series: Series): string[] {
  const { points } = series;
  if (points.every(({ value }) => value === points[0]?.value)) return [];
  const charts = axesOf(series).map((axis) => figure(series, axis));
  return [html(element("div", { class: "charts" }, charts))];
}

function figure(series: Series, axis: Axis): Content {
  const caption = `${titleOf(series)}, by ${axis === "lap" ? series.of : "spend"}`;
  const { shapes } = chartOf(series, axis, WIDTH, HEIGHT);
  const svg = element("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": caption }, shapes);
  return element("figure", {}, [element("figcaption", {}, [caption]), svg]);
}

function escaped(text: string): string {
  return inert(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

import { useState } from "preact/hooks";
import { dollars } from "../../../../sdk/words.ts";
import { type Axis, axesOf, chartOf, dot, figure, type Mark, titleOf } from "../../../view/chart.ts";
import type { Series } from "../../../view/series.ts";
import { useResource } from "../api.ts";
import { useWidth } from "../hooks.ts";
import { href, route } from "../route.ts";
import { Choice, draw, Section } from "./basics.tsx";

const HEIGHT = 200;

export function Progress({ run }: { run: string }) {
  const { data: all = [] } = useResource<Series[]>(`/runs/${run}/series`);
  const series = all.find(({ name }) => name === route.value.options.measure) ?? all[0];
  if (!series) return null;
  const { points, total, better, target, measure } = series;
  const choices = all.map(({ name }): [string, string] => [name, name]);
  return (
    <Section title="Progress" aside={all.length > 1 && <Choice option="measure" choices={choices} />}>
      <div class="card">
        <div class="chart-head">
          <p>
            <span class="soft">{titleOf(series)}</span>
            <strong>
              {figure(points[0]?.value ?? 0)} <span class="soft">→</span> {figure(points.at(-1)?.best ?? 0)}
            </strong>
            {measure === "score" && <span class="soft">{better} is better</span>}
          </p>
          <p class="legend">
            <span class="kept">Kept</span>
            <span class="lost">Rolled back</span>
            {target !== undefined && <span class="target">Target {figure(target)}</span>}
          </p>
        </div>
        <div class="charts">
          {axesOf(series).map((axis) => (
            <Plot key={axis} run={run} series={series} axis={axis} />
          ))}
        </div>
        {total > points.length && (
          <p class="chart-foot">
            {figure(points.length)} of {figure(total)} points are drawn.
          </p>
        )}
      </div>
    </Section>
  );
}

function Plot({ run, series, axis }: { run: string; series: Series; axis: Axis }) {
  const [box, width] = useWidth();
  const [near, setNear] = useState<Mark>();
  const { top, bottom, marks, shapes } = chartOf(series, axis, width, HEIGHT);
  const caption = `By ${axis === "lap" ? series.of : "spend"}`;
  const point = (event: PointerEvent): void => {
    const x = event.clientX - (box.current?.getBoundingClientRect().left ?? 0);
    setNear(marks.reduce((best, mark) => (Math.abs(mark.x - x) <= Math.abs(best.x - x) ? mark : best)));
  };
  const linked = near && near.lap > 0 && series.of === "lap" && series.measure !== "units landed";
  return (
    <figure>
      <div class="plot" ref={box} onPointerMove={point} onPointerLeave={() => setNear(undefined)}>
        <a href={linked ? href(run, "laps", near.lap) : undefined} tabIndex={-1}>
          <svg width={width} height={HEIGHT} role="img" aria-label={`${titleOf(series)}. ${caption}`}>
            {near && <path class="cursor" d={`M${near.x} ${top}V${bottom}`} />}
            {width > 0 && draw(shapes)}
            {near && draw([dot(near, 5)])}
          </svg>
        </a>
        {near && (
          <p class="tip" style={{ left: `${Math.max(90, Math.min(width - 90, near.x))}px`, top: `${near.y}px` }}>
            <strong>{figure(near.value)}</strong> {near.lap ? `${series.of} ${near.lap}` : "start"}
            {near.kept ? "" : ", rolled back"} · {dollars(near.spent)}
          </p>
        )}
      </div>
      <figcaption>{caption}</figcaption>
    </figure>
  );
}

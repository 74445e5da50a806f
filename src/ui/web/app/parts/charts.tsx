import { useState } from "preact/hooks";
import { dollars } from "../../../../sdk/words.ts";
import { type Axis, axesOf, type Chart, chartOf, figure, titleOf } from "../../../view/chart.ts";
import type { Series } from "../../../view/series.ts";
import { useResource } from "../api.ts";
import { useWidth } from "../hooks.ts";
import { href, route } from "../route.ts";
import { Choice, Section } from "./basics.tsx";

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
  const [near, setNear] = useState<Chart["marks"][number]>();
  const { left, right, top, bottom, xTicks, yTicks, line, area, target, radius, marks } = chartOf(
    series,
    axis,
    width,
    HEIGHT,
  );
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
            {yTicks.map(({ at, label }) => (
              <g key={at}>
                <path class="grid" d={`M${left} ${at}H${right}`} />
                <text x={left - 8} y={at + 4} text-anchor="end">
                  {label}
                </text>
              </g>
            ))}
            {xTicks.map(({ at, label }) => (
              <text key={at} x={at} y={bottom + 18} text-anchor="middle">
                {label}
              </text>
            ))}
            {target !== undefined && <path class="target" d={`M${left} ${target}H${right}`} />}
            {near && <path class="cursor" d={`M${near.x} ${top}V${bottom}`} />}
            <path class="area" d={area} />
            <path class="best" d={line} />
            {width > 0 &&
              marks.map(({ lap, x, y, kept }) => (
                <circle key={lap} class={kept ? "kept" : "lost"} cx={x} cy={y} r={lap === near?.lap ? 5 : radius} />
              ))}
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

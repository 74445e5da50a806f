import { describeEstimate, describeMeasurement } from "../../../../sdk/scores.ts";
import { dollars, inert } from "../../../../sdk/words.ts";
import { type Placed, placeAsTree } from "../../../view/experiment-tree.ts";
import type { Experiment, Experiments } from "../../../view/experiments.ts";
import { useResource } from "../api.ts";
import { Badge, Loaded, Notice, Section } from "../parts/basics.tsx";
import { Progress } from "../parts/charts.tsx";
import { href } from "../route.ts";
import { labelOf } from "../words.ts";
import type { TabProps } from "./tab.ts";

const [COLUMN, ROW, RADIUS] = [52, 32, 12];

export function ExperimentsTab({ run: { run } }: TabProps) {
  const all = useResource<Experiments & { total: number }>(`/runs/${run}/experiments`);
  return (
    <Loaded from={all}>
      {({ experiments, gains, total }) => (
        <>
          {Object.entries(gains).map(([check, gain]) => (
            <p key={check} class="card pad">
              The result and the start were measured side by side. <strong>{inert(check)}</strong> is{" "}
              {describeMeasurement(gain)}.
            </p>
          ))}
          <Progress run={run} />
          <Notice text={total > experiments.length ? `These are the latest ${experiments.length} of ${total}.` : ""} />
          <Section title="What was built on what">
            <Tree run={run} experiments={experiments} />
          </Section>
          <Section title="Attempts">
            <div class="list">
              {experiments
                .filter(({ attempt }) => attempt > 0)
                .toReversed()
                .map((one) => (
                  <Row key={one.attempt} run={run} experiment={one} />
                ))}
            </div>
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Tree({ run, experiments }: { run: string; experiments: Experiment[] }) {
  const placed = placeAsTree(experiments);
  const centre = ({ column, row }: Placed<Experiment>): [number, number] => [column * COLUMN + 20, row * ROW + 20];
  const edge = (parent: number | null | undefined, child: Placed<Experiment>): string | undefined => {
    const from = placed.find(({ attempt }) => attempt === parent);
    if (!from) return undefined;
    const [[x, y], [toX, toY]] = [centre(from), centre(child)];
    return from.column === child.column
      ? `M${x} ${y}Q${x + COLUMN} ${(y + toY) / 2} ${toX} ${toY}`
      : `M${x} ${y}V${toY}H${toX}`;
  };
  const [width, height] = [0, 1].map((axis) => Math.max(...placed.map((one) => centre(one)[axis] ?? 0)) + 40);
  return (
    <div class="card pad tree">
      <svg width={width} height={height}>
        <title>Each attempt, joined to the one that it began on</title>
        {placed.map((one) => (
          <g key={one.attempt}>
            <path d={edge(one.parent, one)} />
            {one.joined?.map((lap) => (
              <path key={lap} class="joined" d={edge(lap, one)} />
            ))}
          </g>
        ))}
        {placed.map((one) => {
          const [x, y] = centre(one);
          const label = one.attempt === 0 ? "The start" : `Lap ${one.attempt}, ${labelOf(one.outcome)}: ${one.idea}`;
          const isBest = one.outcome === "kept" || one.outcome === "start";
          return (
            <a
              key={one.attempt}
              class={isBest ? "kept" : ""}
              href={one.attempt ? href(run, "laps", one.attempt) : href(run)}
            >
              <title>{label}</title>
              <circle cx={x} cy={y} r={RADIUS} />
              <text x={x} y={y + 4}>
                {one.attempt}
              </text>
            </a>
          );
        })}
      </svg>
    </div>
  );
}

function Row({ run, experiment }: { run: string; experiment: Experiment }) {
  const { attempt, parent, joined, outcome, scores, idea, dollars: cost } = experiment;
  return (
    <a class="row lap" href={href(run, "laps", attempt)}>
      <span class="name index">Lap {attempt}</span>
      <span class="state">
        <Badge status={outcome} />
      </span>
      <span class="readings">
        {Object.entries(scores).map(([check, score]) => (
          <span key={check}>
            <span class="soft">{inert(check)}</span>
            {describeEstimate(score)}
          </span>
        ))}
      </span>
      <span class="grow">{idea}</span>
      <span class="tag">
        on {parent ? `lap ${parent}` : "the start"}
        {joined ? `, with ${joined.join(" and ")}` : ""}
      </span>
      <span class="number cost">{dollars(cost)}</span>
    </a>
  );
}

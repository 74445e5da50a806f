import { Graph, layout } from "@dagrejs/dagre";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { inert, listed, oneLine } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { LiveDrawing, LiveNode } from "../../../view/drawing-live.ts";
import { type Layout, type Point, routeOf } from "../../../view/edge-route.ts";
import { titleOfStep } from "../../../view/step-title.ts";
import { useResource } from "../api.ts";
import { useWidth } from "../hooks.ts";
import { Empty, Loaded, Mark, Section } from "../parts/basics.tsx";
import { href, query } from "../route.ts";
import { labelOf, toneOf } from "../words.ts";
import type { TabProps } from "./tab.ts";

const [WIDTH, HEIGHT] = [164, 54];
/** Below this, labels cannot be read, and the drawing scrolls instead. */
const SMALLEST = 0.72;

export function GraphTab({ run: { run }, here: { options } }: TabProps) {
  return (
    <Loaded from={useResource<LiveDrawing>(`/runs/${run}/graph${query({ around: options.around })}`)}>
      {(drawing) =>
        drawing.nodes.length === 0 ? (
          <Empty title="Nothing to draw yet" />
        ) : (
          <>
            {drawing.total > drawing.nodes.length && (
              <p class="soft">
                {drawing.nodes.length} of {figure(drawing.total)} units are drawn. To see around another, open it under{" "}
                <a href={href(run, "units")}>Units</a>.
              </p>
            )}
            <Canvas run={run} drawing={drawing} around={options.around} />
            {drawing.path.length > 0 && <Path path={drawing.path} />}
          </>
        )
      }
    </Loaded>
  );
}

const captionOf = (label: string): string => oneLine(inert(label), 26);

function arrange({ nodes, edges }: LiveDrawing, rankdir: "LR" | "TB") {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir, nodesep: 24, ranksep: 40, edgesep: 18, marginx: 20, marginy: 28 });
  // By number, since a node may be called "constructor".
  const ids = new Map(nodes.map(({ name }, at) => [name, `n${at}`]));
  const ends = edges.map(({ from, to }, at) => ({ v: ids.get(from) ?? "", w: ids.get(to) ?? "", name: `e${at}` }));
  for (const id of ids.values()) graph.setNode(id, { width: WIDTH, height: HEIGHT });
  for (const [at, edge] of ends.entries()) {
    const { length } = captionOf(edges[at]?.label ?? "");
    graph.setEdge(edge, { width: length && length * 6 + 28, height: length && 18, labelpos: "c" });
  }
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const places = [...ids.values()].map((id) => graph.node(id) as Point);
  const laidOut: Layout = { along: rankdir === "LR" ? "x" : "y", centres: places, size: { x: WIDTH, y: HEIGHT } };
  const routes = ends.map((edge) => {
    const points = (graph.edge(edge).points ?? []) as Point[];
    const { x, y } = graph.edge(edge) as Partial<Point>;
    const label = x === undefined || y === undefined ? undefined : { x, y };
    const path = routeOf(points, graph.node(edge.v) as Point, graph.node(edge.w) as Point, laidOut, label);
    return { path, middle: label ?? points[Math.floor(points.length / 2)] };
  });
  return { width, height, places, routes };
}

function Canvas({ run, drawing, around }: { run: string; drawing: LiveDrawing; around?: string }) {
  const [box, room] = useWidth();
  const { nodes, edges } = drawing;
  const shape = JSON.stringify([nodes.map(({ name }) => name), edges.map(({ from, to }) => [from, to])]);
  const { width, height, places, routes } = useMemo(() => {
    const across = arrange(drawing, "LR");
    if (across.width * 0.8 <= room) return across;
    const down = arrange(drawing, "TB");
    return down.width < across.width ? down : across;
  }, [shape, room]);
  const scale = Math.max(SMALLEST, Math.min(1, room / width));
  useLayoutEffect(() => {
    const wanted = nodes.findIndex(({ name, status }) =>
      around ? name === around : ["running", "waiting", "failed"].includes(status),
    );
    const { x = 0, y = 0 } = places[Math.max(0, wanted)] ?? {};
    box.current?.scrollTo(x * scale - room / 2, y * scale - box.current.clientHeight / 2);
  }, [around, room]);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and that has to work by keyboard
    <section class="card canvas" ref={box} aria-label="Graph" tabIndex={0}>
      <div class="drawing" style={{ width: `${width}px`, height: `${height}px`, zoom: scale }}>
        <svg width={width} height={height} aria-hidden="true">
          {["taken", "untaken"].map((id) => (
            <marker
              key={id}
              id={id}
              viewBox="0 0 8 8"
              refX="7"
              refY="4"
              markerWidth="8"
              markerHeight="8"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 .5 8 4 0 7.5z" />
            </marker>
          ))}
          {edges.map(({ taken }, at) => (
            <path
              key={at}
              class={taken ? "edge taken" : "edge"}
              d={routes[at]?.path}
              marker-end={`url(#${taken ? "taken" : "untaken"})`}
            />
          ))}
        </svg>
        {edges.map(({ label, taken }, at) => {
          const { x = 0, y = 0 } = routes[at]?.middle ?? {};
          const text = [captionOf(label), taken > 1 && `×${figure(taken)}`].filter(Boolean).join(" ");
          return (
            text && (
              <span
                key={at}
                class={taken ? "caption taken" : "caption"}
                title={inert(label)}
                style={{ left: `${x}px`, top: `${y}px` }}
              >
                {text}
              </span>
            )
          );
        })}
        {nodes.map((node, at) => (
          <Node
            key={node.name}
            run={run}
            node={node}
            place={places[at] ?? { x: 0, y: 0 }}
            chosen={node.name === around}
          />
        ))}
      </div>
    </section>
  );
}

function Node({ run, node, place, chosen }: { run: string; node: LiveNode; place: Point; chosen: boolean }) {
  const { name, step, kind, detail, status, visits, blockedBy = [] } = node;
  const causes = blockedBy.filter((id) => id !== name);
  const title = step ? titleOfStep(step) : kind === "end" ? labelOf(name) : name;
  const tab = { unit: "units", step: "steps" }[kind];
  const described = tab ? detail : [kind, detail !== name && detail].filter(Boolean).join(": ");
  const second = causes.length > 0 ? `Blocked by ${listed(causes)}` : kind === "end" ? "" : described;
  return (
    <a
      class={`node ${toneOf(status)} is-${status} ${kind === "end" ? "end" : ""}`}
      href={tab && href(run, tab, name)}
      title={inert(`${title}\n${second}`)}
      aria-current={chosen}
      style={{ left: `${place.x}px`, top: `${place.y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` }}
    >
      <strong>
        {!status.endsWith("visited") && <Mark status={status} />}
        <span class="clip">{inert(title)}</span>
        {visits ? <span class="count">×{figure(visits)}</span> : null}
      </strong>
      {second && <span class="clip soft small">{inert(second)}</span>}
    </a>
  );
}

function Path({ path }: Pick<LiveDrawing, "path">) {
  return (
    <Section title="The path taken" aside={<span class="soft small">the latest hops, oldest first</span>}>
      <ol class="path-taken">
        {path.map(({ node, outcome, branch }, at) => (
          <li key={at}>
            <span class="tag">
              {inert(branch ? `${branch}: ${node}` : node)}
              {outcome && (
                <span class={/fail|rolled back|rejected/.test(outcome) ? "warn" : "soft"}>{inert(outcome)}</span>
              )}
            </span>
          </li>
        ))}
      </ol>
    </Section>
  );
}

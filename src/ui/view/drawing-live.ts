/** A run's drawing as it stands now, small enough to lay out however long the run or large its plan. */
import type { Entry } from "../../journal/events.ts";
import type { Drawing } from "../../sdk/protocol.ts";
import { nodeOfRole } from "../../workflows/loop/drawing.ts";
import type { Hop } from "./drawing.ts";
import { hopOf } from "./drawing-path.ts";
import type { RunState } from "./state.ts";
import { unitsOf } from "./status.ts";
import type { StepSummary } from "./step-details.ts";

export interface LiveNode {
  /** For a node that is a step. */
  step?: Pick<StepSummary, "kind" | "name">;
  name: string;
  kind: string;
  detail: string;
  /** A unit's state or a step's status; for any other node `running`, `waiting`, `visited` or `unvisited`. */
  status: string;
  visits?: number;
  blockedBy?: string[];
}

export interface LiveDrawing {
  nodes: LiveNode[];
  edges: (Drawing["edges"][number] & { taken: number })[];
  /** The latest hops, oldest first. */
  path: Hop[];
  /** How many nodes there are in all. */
  total: number;
}

const MOST_UNITS = 60;
const HOPS_KEPT = 40;

/** How often a loop or a graph went each way. */
export class EdgeCounts {
  static readonly types = ["start", "lap", "result", "node"] as const;
  readonly visits = new Map<string, number>();
  readonly recent: Hop[] = [];
  readonly #taken = new Map<string, number>();
  readonly #loop: boolean;

  constructor(loop: boolean) {
    this.#loop = loop;
  }

  take(entry: Entry): void {
    const hop = hopOf(entry, this.#loop);
    if (!hop) return;
    const { node, outcome, next, edge, branch } = hop;
    const before = this.recent.at(-1);
    if (this.#loop && before) bump(this.#taken, JSON.stringify([before.node, node]));
    if (next) bump(this.#taken, JSON.stringify(edge === undefined ? [node, next] : [node, next, edge]));
    bump(this.visits, node);
    this.recent.push({ node, outcome, next, branch });
    if (this.recent.length > HOPS_KEPT) this.recent.shift();
  }

  taken({ from, to, label }: Drawing["edges"][number]): number {
    const times = (...way: string[]): number => this.#taken.get(JSON.stringify(way)) ?? 0;
    return times(from, to) + times(from, to, label);
  }
}

export function drawWithCounts(state: RunState, live: boolean, drawing: Drawing, edgeCounts: EdgeCounts): LiveDrawing {
  const loop = state.started.args !== undefined;
  const names = new Set(drawing.nodes.map(({ name }) => name));
  const nodeOfKey = (key: string): string | undefined => {
    const role = key.match(/(?:^|\/)session\/([^/]*)#\d+$/)?.[1];
    if (loop) return role === undefined ? "checks" : nodeOfRole(role);
    const scopes = key.replace(/\/(session\/|check\/|request\/)?[^/]*$/, "").split("/");
    return scopes.findLast((name) => names.has(name));
  };
  const running = live ? [...state.activities.keys()].map(nodeOfKey) : [];
  const waiting = state.ledger.requests.open.map(({ key, command }) =>
    loop ? (command ? "then" : "person") : nodeOfKey(key),
  );
  // A loop's next hop is recorded only when it is over.
  const ahead = loop ? [...running, ...waiting, state.stop?.stop] : [];
  const here = edgeCounts.recent.at(-1)?.node;
  const edges = drawing.edges.map((edge) => ({
    ...edge,
    taken: edgeCounts.taken(edge) + Number(edge.from === here && ahead.includes(edge.to)),
  }));

  const ends = [...new Set(edges.map(({ to }) => to))].filter((name) => !names.has(name));
  const nodes = [...drawing.nodes, ...ends.map((name) => ({ name, kind: "end", detail: "" }))].map((node) => {
    const visits = edgeCounts.visits.get(node.name);
    const reached = node.kind === "end" && state.stop?.stop === node.name;
    const past = reached ? node.name : visits ? "visited" : "unvisited";
    const status = waiting.includes(node.name) ? "waiting" : running.includes(node.name) ? "running" : past;
    return { ...node, visits, status };
  });
  return { nodes, edges, path: edgeCounts.recent, total: nodes.length };
}

/** Of a large plan: `around` and its neighbours, or else the units that are stuck or at work and theirs. */
export function drawPlan(state: RunState, live: boolean, around?: string): LiveDrawing {
  const { units } = state;
  const marks = new Map(unitsOf(state, live));
  const neighbours = new Map([...units.values()].map(({ id, needs }) => [id, [...needs]]));
  for (const { id, needs } of units.values()) for (const need of needs) neighbours.get(need)?.push(id);
  const having = (...states: string[]): string[] =>
    states.flatMap((wanted) => [...marks].flatMap(([id, mark]) => (mark.state === wanted ? [id] : [])));
  const centres = around !== undefined && units.has(around) ? [around] : having("failed", "waiting", "running");
  const shown = new Set(units.size <= MOST_UNITS ? units.keys() : centres.slice(0, MOST_UNITS / 2));
  for (const id of shown) for (const next of neighbours.get(id) ?? []) if (shown.size < MOST_UNITS) shown.add(next);
  if (shown.size === 0) for (const id of having("blocked", "pending", "done").slice(0, MOST_UNITS)) shown.add(id);

  const chosen = [...units.values()].filter(({ id }) => shown.has(id));
  const nodes = chosen.map(({ id, title, blockedBy }) => ({
    name: id,
    kind: "unit",
    detail: title,
    status: marks.get(id)?.state ?? "pending",
    blockedBy,
  }));
  const edges = chosen.flatMap(({ id, needs }) =>
    needs
      .filter((need) => shown.has(need))
      .map((from) => ({ from, to: id, label: "", taken: Number(marks.get(from)?.state === "done") })),
  );
  return { nodes, edges, path: [], total: units.size };
}

/** A plain workflow has no drawing, so its latest steps stand in for one. */
export function drawSteps(steps: StepSummary[]): LiveDrawing {
  const nodes = steps.map(({ key, kind, name, summary, status }) => ({
    name: key,
    kind: "step",
    step: { kind, name },
    detail: summary,
    status,
  }));
  const edges = nodes.slice(1).map(({ name }, at) => ({ from: nodes[at]?.name ?? "", to: name, label: "", taken: 1 }));
  return { nodes, edges, path: [], total: nodes.length };
}

function bump(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

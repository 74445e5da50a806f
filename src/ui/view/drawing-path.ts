import type { Entry, Started } from "../../journal/events.ts";
import type { StopReason, Verdict } from "../../sdk/nouns.ts";
import type { Drawing, Input, Reply, UnitOutline } from "../../sdk/protocol.ts";
import { hasUnits } from "../../workflows/arguments.ts";
import { nodeOfRole } from "../../workflows/loop/drawing.ts";
import { drawUnits } from "../../workflows/units/drawing.ts";
import type { DrawingWithPath, Hop } from "./drawing.ts";
import { stepsOf } from "./steps.ts";

/** A run's drawing with its path. A plain workflow has no drawing, so its steps stand in for one. */
export function drawingWithPath(
  { declared, args }: Started,
  entries: Iterable<Entry>,
  end?: StopReason,
): DrawingWithPath {
  const { drawing } = declared;
  if (drawing && hasUnits(args)) return pictureOfUnits(drawing, entries);
  if (drawing) {
    const loop = args !== undefined;
    const hops = Array.from(entries, (entry) => hopOf(entry, loop)).filter((hop) => hop !== undefined);
    return { ...drawing, path: loop ? linked(hops, end) : hops };
  }
  const path = linked(stepsTaken(entries), end);
  const nodes = path.map(({ node, outcome }) => ({ name: node, kind: "step", detail: outcome }));
  const edges: Drawing["edges"] = path.flatMap(({ node, next }) => (next ? [{ from: node, to: next, label: "" }] : []));
  return { start: path[0]?.node ?? "", nodes, edges, path };
}

/** A splitter's units are known only from the log. The path is the order in which units ended. */
function pictureOfUnits(drawing: Drawing, entries: Iterable<Entry>): DrawingWithPath {
  const units = new Map<string, UnitOutline>();
  const path: Hop[] = [];
  for (const entry of entries) {
    if (entry.type === "plan") for (const unit of entry.units) units.set(unit.id, unit);
    if (entry.type === "unit" && ["done", "failed", "blocked"].includes(entry.state))
      path.push({ node: entry.unit, outcome: entry.state });
  }
  return { ...(units.size > 0 ? drawUnits([...units.values()]) : drawing), path };
}

/** The hop that an event stands for, if any. A graph records its hops, and a loop's are told from its steps. */
export function hopOf(entry: Entry, loop: boolean): Hop | undefined {
  if (loop) return hopInLoop(entry);
  if (entry.type !== "node") return undefined;
  const { node, outcome, next, edge, branch } = entry;
  return { node, outcome, next, edge, branch };
}

function hopInLoop(entry: Entry): Hop | undefined {
  if (entry.type === "start") return { node: "checks", outcome: "start" };
  if (entry.type === "lap") return { node: "checks", outcome: `lap ${entry.lap} ${entry.outcome.replace("_", " ")}` };
  if (entry.type !== "result" || !entry.output) return undefined;
  if (entry.name === "session") return { node: nodeOfRole((entry.input as Input<"session">).role.name), outcome: "" };
  if (entry.name !== "request") return undefined;
  return {
    node: (entry.input as Input<"request">).command ? "then" : "person",
    outcome: (entry.output as Reply).outcome,
  };
}

function stepsTaken(entries: Iterable<Entry>): Hop[] {
  return stepsOf(entries, () => true).map(({ key, result }) => {
    const { status, outcome } = (result?.output ?? {}) as Partial<Verdict & Reply>;
    return { node: key, outcome: result?.error ? "refused" : (status ?? outcome ?? (result ? "" : "unfinished")) };
  });
}

function linked(path: Hop[], end?: string): Hop[] {
  return path.map((hop, index) => ({ ...hop, next: path[index + 1]?.node ?? end }));
}

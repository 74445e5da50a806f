import type { Drawing } from "../../sdk/index.ts";
import type { Graph, Node } from "./definition.ts";
import { describeExit, exitsOf } from "./edges.ts";

/** A graph as `pawl graph` shows it. */
export function drawGraph({ start, nodes }: Graph): Drawing {
  const named = Object.entries(nodes);
  return {
    start,
    nodes: named.map(([name, node]) => {
      const [kind, detail] = describeNode(node);
      return { name, kind, detail };
    }),
    edges: named.flatMap(([from, node]) =>
      exitsOf(node).map((exit) => ({ from, to: exit.to, label: describeExit(exit) })),
    ),
  };
}

function describeNode(node: Node): [kind: string, detail: string] {
  const names = (checks: { name: string }[]): string => checks.map(({ name }) => name).join(", ");
  if ("agent" in node) return [node.agent.review ? "review" : "agent", node.agent.name];
  if ("check" in node) return ["check", names([node.check].flat())];
  if ("code" in node) return ["code", typeof node.code === "string" ? node.code : ""];
  if ("loop" in node) return ["loop", names(node.loop.checks)];
  if ("fork" in node) return ["fork", ""];
  if ("join" in node) return ["join", typeof node.join === "string" ? node.join : "picks one"];
  return ["person", "ask" in node ? node.ask : "approve" in node ? node.approve : node.act];
}

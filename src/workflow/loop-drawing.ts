import { describeCondition } from "./condition.ts";
import type { Plan } from "./loop-plan.ts";
import type { Drawing } from "./protocol.ts";

/** A loop as nodes and edges, for `pawl graph`. */
export function drawLoop(plan: Plan): Drawing {
  const roles = plan.cycle.map(({ name }) => name);
  const [first = ""] = roles;
  const reviewed = plan.cycle.some(({ review }) => review);
  const goal = plan.action ? "then" : "satisfied";
  const node = (name: string, kind: string, detail = ""): Drawing["nodes"][number] => ({ name, kind, detail });
  const edge = (from: string, to: string, label = ""): Drawing["edges"][number] => ({ from, to, label });

  const nodes = [
    ...[...plan.cycle, ...plan.onStall].map(({ name, review }) => node(name, review ? "review" : "agent")),
    node("checks", "check", plan.checks.map(({ name }) => name).join(", ")),
    ...(reviewed ? [node("person", "person", "sees both sides")] : []),
    ...(plan.action ? [node("then", "person", plan.action)] : []),
  ];
  const edges = [
    ...roles.map((name, index) => edge(name, roles[index + 1] ?? "checks")),
    edge("checks", goal, describeCondition(plan.done)),
    edge("checks", first, "keep or roll back"),
    ...plan.onStall.flatMap(({ name }, rung) => [edge("checks", name, `stall ${rung + 1}`), edge(name, "checks")]),
    ...(plan.abort === undefined ? [] : [edge("checks", "blocked", describeCondition(plan.abort))]),
    edge("checks", "no_progress", "stall or plateau"),
    ...(reviewed
      ? [
          edge("checks", "person", "a reviewer still objects"),
          edge("person", goal, "approved"),
          edge("person", first, "rejected"),
        ]
      : []),
    ...(plan.action ? [edge("then", "satisfied", "approved"), edge("then", first, "rejected")] : []),
  ];
  return {
    start: first,
    nodes: nodes.filter(({ name }, index) => nodes.findIndex((other) => other.name === name) === index),
    edges,
  };
}

import { type Drawing, describeCondition } from "../../sdk/index.ts";
import type { Plan } from "./plan.ts";

const OWN_NODES = ["checks", "person", "then", "satisfied", "blocked", "no_progress", "budget_exceeded"];

/** A role's node gets a name of its own, since a role may be called the same as one of the loop's nodes. */
export function nodeOfRole(name: string): string {
  return OWN_NODES.includes(name) ? `${name} (role)` : name;
}

/** A loop as nodes and edges, for `pawl graph`. It begins at the checks, which judge the start. */
export function drawLoop(plan: Plan): Drawing {
  const roles = plan.cycle.map(({ name }) => nodeOfRole(name));
  const helpers = plan.onStall.map(({ name }) => nodeOfRole(name));
  const [first = ""] = roles;
  const reviewed = plan.cycle.some(({ review }) => review);
  const goal = plan.action ? "then" : "satisfied";
  const node = (name: string, kind: string, detail = ""): Drawing["nodes"][number] => ({ name, kind, detail });
  const edge = (from: string, to: string, label = ""): Drawing["edges"][number] => ({ from, to, label });

  const nodes = [
    node("checks", "check", plan.checks.map(({ name }) => name).join(", ")),
    ...[...plan.cycle, ...plan.onStall].map((role) => node(nodeOfRole(role.name), role.review ? "review" : "agent")),
    ...(reviewed ? [node("person", "person", "sees both sides")] : []),
    ...(plan.action ? [node("then", "person", plan.action)] : []),
  ];
  const edges = [
    edge("checks", goal, describeCondition(plan.done)),
    edge("checks", first, "keep or roll back"),
    ...roles.map((name, index) => edge(name, roles[index + 1] ?? "checks")),
    ...helpers.flatMap((name, stallHelpersUsed) => [
      edge("checks", name, `stall ${stallHelpersUsed + 1}`),
      edge(name, "checks"),
    ]),
    ...(reviewed
      ? [
          edge("checks", "person", "a reviewer still objects"),
          edge("person", goal, "approved"),
          edge("person", first, "rejected"),
        ]
      : []),
    ...(plan.action ? [edge("then", "satisfied", "approved"), edge("then", first, "rejected")] : []),
    ...(plan.abort === undefined ? [] : [edge("checks", "blocked", describeCondition(plan.abort))]),
    edge("checks", "no_progress", "stall or plateau"),
    edge("checks", "budget_exceeded", "a limit"),
  ];
  return {
    start: "checks",
    nodes: distinct(nodes, ({ name }) => name),
    edges: distinct(edges, ({ from, to }) => JSON.stringify([from, to])),
  };
}

/** A role may take more than one turn. */
function distinct<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  return items.filter((item, index) => items.findIndex((other) => keyOf(other) === keyOf(item)) === index);
}

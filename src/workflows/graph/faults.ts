/** What can be known to be wrong with a graph before it runs. Each fault names a node, and the fix. */
import { findCycle } from "../../sdk/index.ts";
import { planOf } from "../loop/plan.ts";
import { ENDS, type Graph, type Node } from "./definition.ts";
import { type Exit, exitsOf, isEnd, isPerson, nodeOf } from "./edges.ts";

const KINDS = ["agent", "check", "code", "ask", "approve", "act", "loop", "fork", "join"];

/** The stages run in order, and each assumes that the earlier ones found nothing. */
export function faultsIn(graph: Graph): string[] {
  const stages = [[malformed], [miswired], [unreachable, strayBranches, uncappedCycle, noPerson, uncheckedSuccess]];
  for (const stage of stages) {
    const faults = stage.flatMap((find) => find(graph));
    if (faults.length > 0) return [...new Set(faults)];
  }
  return [];
}

function malformed({ start, nodes }: Graph): string[] {
  if (!nodes || !Object.hasOwn(nodes, start)) return [`the start, "${start}", is not a node. Name one of \`nodes\`.`];
  return Object.entries(nodes).flatMap(([name, node]: [string, object | undefined]) => {
    if (isEnd(name)) return [`"${name}" is an end of every graph, so no node can have that name. Rename the node.`];
    if (!/^[^/#]+$/.test(name)) return [`"${name}" cannot be part of a step's name. Rename it, with no / or #.`];
    const given = Object.entries(node ?? {});
    const [kind, ...others] = given.filter(([key]) => KINDS.includes(key));
    if (!kind?.[1] || others.length > 0) return [`"${name}" needs exactly one of ${KINDS.join(", ")}.`];
    if (Array.isArray(kind[1]) && kind[1].length === 0)
      return [`"${name}" has an empty ${kind[0]}. List at least one.`];
    if (kind[0] === "join" && !["all", "any"].includes(kind[1]) && typeof kind[1] !== "function")
      return [`the join "${name}" must be "all", "any" or a function that picks a branch.`];
    try {
      if (kind[0] === "loop") planOf(kind[1]);
      return [];
    } catch (error) {
      return [`in "${name}", ${(error as Error).message}.`];
    }
  });
}

function miswired(graph: Graph): string[] {
  const names = Object.keys(graph.nodes);
  return Object.entries(graph.nodes).flatMap(([name, node]) => {
    const faults: string[] = [];
    const exits = exitsOf(node);
    for (const { to, max } of exits) {
      if (!names.includes(to) && !isEnd(to))
        faults.push(`"${name}" leads to "${to}", which is not a node. Use one of: ${[...names, ...ENDS].join(", ")}.`);
      if (max !== undefined && !(Number.isInteger(max) && max > 0))
        faults.push(`the edge from "${name}" to "${to}" has max: ${max}. Give a whole number, 1 or more.`);
    }
    if ("fork" in node) {
      const joined = names.includes(node.next) && "join" in nodeOf(graph, node.next);
      return joined ? faults : [...faults, `the fork "${name}" has no join. Name a join node as its \`next\`.`];
    }
    return [...faults, ...openEnded(name, exits, "pass"), ...openEnded(name, exits, "fail")];
  });
}

/** Every outcome of a node needs one edge that is always taken when no other applies. */
function openEnded(name: string, exits: Exit[], on: "pass" | "fail"): string[] {
  const [key, what] = on === "pass" ? ["next", "exit"] : ["onFail", "failure exit"];
  const route = exits.filter((exit) => exit.on === on);
  const always = route.findIndex(({ when, max }) => when === undefined && max === undefined);
  if (route.length === 0) return [`"${name}" has no ${what}. Add \`${key}\`, with a node or an end.`];
  if (always < 0) return [`"${name}" has no ${what} for when no edge applies. End its \`${key}\` with a plain name.`];
  const dead = route[always + 1];
  return dead ? [`"${name}" can never take its edge to "${dead.to}". Put the plain name last in \`${key}\`.`] : [];
}

function reachable(graph: Graph): Set<string> {
  const seen = new Set([graph.start]);
  for (const name of seen) if (!isEnd(name)) for (const { to } of exitsOf(nodeOf(graph, name))) seen.add(to);
  return seen;
}

function unreachable(graph: Graph): string[] {
  const seen = reachable(graph);
  const lost = Object.keys(graph.nodes).filter((name) => !seen.has(name));
  return [
    ...lost.map((name) => `"${name}" is unreachable from "${graph.start}". Add an edge to it, or remove it.`),
    ...(seen.has("satisfied")
      ? []
      : [`nothing leads from "${graph.start}" to "satisfied". Make it a check's \`next\`.`]),
  ];
}

/** A branch leaves its fork only by that fork's join, and nothing else comes to the join. */
function strayBranches(graph: Graph): string[] {
  const faults: string[] = [];
  const joinAhead = new Map<string, string | undefined>();
  const enter = (name: string, join: string | undefined): void => {
    if (joinAhead.has(name) && joinAhead.get(name) !== join)
      faults.push(`"${name}" is both inside and outside a fork. Lead each branch to its join, and go on from there.`);
    if (joinAhead.has(name)) return;
    joinAhead.set(name, join);
    const node = nodeOf(graph, name);
    if ("fork" in node) enter(node.next, join);
    for (const { to } of exitsOf(node)) follow(name, to, "fork" in node ? node.next : join);
  };
  const follow = (from: string, to: string, join: string | undefined): void => {
    if (to === "satisfied" && join)
      faults.push(`"${from}" is in a branch, so it cannot end the run. Lead it to "${join}".`);
    if (isEnd(to) || to === join) return;
    if ("join" in nodeOf(graph, to))
      faults.push(`"${to}" is a join, and "${from}" is not in its fork. Lead to the fork.`);
    else enter(to, join);
  };
  follow("the start", graph.start, undefined);
  return faults;
}

function uncappedCycle(graph: Graph): string[] {
  const uncapped = (name: string): string[] =>
    isEnd(name) ? [] : exitsOf(nodeOf(graph, name)).flatMap(({ to, max }) => (max === undefined ? to : []));
  const cycle = findCycle([graph.start, ...Object.keys(graph.nodes)], uncapped);
  if (!cycle) return [];
  const fix = `In "${cycle.at(-2)}", write [{ to: "${cycle[0]}", max: 3 }, "no_progress"].`;
  return [`the cycle ${cycle.join(" -> ")} has no cap. ${fix}`];
}

function noPerson(graph: Graph): string[] {
  if ([...reachable(graph)].some((name) => !isEnd(name) && isPerson(nodeOf(graph, name)))) return [];
  return [
    `there is no way from "${graph.start}" to a person. Lead an \`onFail\` to a node with \`ask\` or \`approve\`.`,
  ];
}

/** Looks for a path that reaches `satisfied` with no passed check after the last change to the work. */
function uncheckedSuccess(graph: Graph): string[] {
  const faults: string[] = [];
  const seen = new Set<string>();
  const follow = (name: string, unchecked: string | undefined): void => {
    const state = `${name}/${unchecked !== undefined}`;
    if (seen.has(state)) return;
    seen.add(state);
    const node = nodeOf(graph, name);
    for (const exit of exitsOf(node)) {
      const after = uncheckedAfter(name, node, exit, unchecked);
      if (!isEnd(exit.to)) follow(exit.to, after);
      else if (exit.to === "satisfied" && exit.on === "fail")
        faults.push(`"${name}" leads to "satisfied" when it fails. Lead its \`onFail\` elsewhere.`);
      else if (exit.to === "satisfied" && after)
        faults.push(
          `"${name}" leads to "satisfied" on a path that passes no check ${after}. Put a check node before it.`,
        );
    }
  };
  follow(graph.start, "since the start");
  return faults;
}

function uncheckedAfter(name: string, node: Node, { on }: Exit, before: string | undefined): string | undefined {
  if ("check" in node || "loop" in node) return on === "pass" ? undefined : `after "${name}" has failed`;
  const changes = "code" in node || "join" in node || ("agent" in node && !node.agent.review);
  return changes ? `after "${name}" may have changed the work` : before;
}

import { type Declaration, type Workflow, workflow } from "../sdk/index.ts";
import type { Graph, Node } from "./graph/definition.ts";
import { drawGraph } from "./graph/drawing.ts";
import { faultsIn } from "./graph/faults.ts";
import { walkGraph } from "./graph/walk.ts";
import { planOf } from "./loop/plan.ts";

type Needs = Pick<Declaration, "checks" | "roles" | "acts">;

/** A workflow of named nodes. It throws at once if the graph could run for ever, or succeed unchecked. */
export function graph<Name extends string>(definition: Graph<Name>): Workflow {
  const whole = definition as unknown as Graph;
  const faults = faultsIn(whole);
  if (faults.length > 0) throw new TypeError(faults.join("\n"));

  const { start: _, nodes, ...settings } = whole;
  const plain = workflow(settings, (run) => walkGraph(run, whole));
  const declare = (): Declaration => {
    const needs = [plain.declare(), ...Object.values(nodes).map(needsOf)];
    const all = <Item>(pick: (needs: Partial<Needs>) => Item[] | undefined): Item[] => [
      ...new Set(needs.flatMap((some) => pick(some) ?? [])),
    ];
    return {
      settings,
      checks: all(({ checks }) => checks),
      roles: all(({ roles }) => roles),
      acts: all(({ acts }) => acts),
      drawing: drawGraph(whole),
    };
  };
  return { ...plain, declare };
}

function needsOf(node: Node): Partial<Needs> {
  if ("agent" in node) return { roles: [node.agent] };
  if ("check" in node) return { checks: [node.check].flat() };
  if ("act" in node) return { acts: [node.act] };
  if (!("loop" in node)) return {};
  const { checks, cycle, onStall, action } = planOf(node.loop);
  return { checks, roles: [...cycle, ...onStall], acts: action ? [action] : [] };
}

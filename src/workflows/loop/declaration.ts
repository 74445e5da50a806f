import type { Declaration, Role } from "../../sdk/index.ts";
import { drawLoop } from "./drawing.ts";
import { type LoopOptions, planOf } from "./plan.ts";

/** The roles of tests-first that the file sets, so that their agents are shown and their briefs pinned. */
export function overridesIn({
  tester,
  reviewer,
  cycle = [],
}: Pick<LoopOptions, "tester" | "reviewer" | "cycle">): Role[] {
  const given = Object.entries({ tester, reviewer }).flatMap(([name, role]) => (role ? { ...role, name } : []));
  return given.filter(({ name }) => !cycle.some((role) => role.name === name));
}

export function declareLoop(args: LoopOptions): Declaration {
  const plan = planOf(args);
  const roles = [...plan.cycle, ...plan.onStall, ...overridesIn(args)];
  return {
    settings: {},
    checks: plan.checks,
    roles,
    done: plan.done,
    acts: plan.action ? [plan.action] : [],
    drawing: drawLoop(plan),
  };
}

import type { Declaration } from "../../sdk/index.ts";
import { overridesIn } from "../loop/declaration.ts";
import { drawUnits } from "./drawing.ts";
import { unitsPlanOf } from "./plan.ts";
import { outlineOf, type UnitsOptions } from "./unit.ts";

export function declareUnits(args: UnitsOptions): Declaration {
  const plan = unitsPlanOf(args);
  const needsAgents = plan.splitter !== undefined || plan.units.some(({ goal }) => goal);
  return {
    settings: {},
    checks: plan.checks,
    roles: [...(needsAgents ? plan.cycle : []), plan.splitter, plan.learner, ...overridesIn(args)].filter(
      (role) => role !== undefined,
    ),
    done: plan.done,
    acts: plan.action ? [plan.action] : [],
    unitChecks: plan.units.flatMap(({ checks, scopes }) => checks.map((check) => ({ check, scope: scopes[0] }))),
    drawing: drawUnits(plan.units.map(outlineOf)),
  };
}

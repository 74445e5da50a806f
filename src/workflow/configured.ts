import type { Workflow } from "./define.ts";
import { loop } from "./loop.ts";
import { drawLoop } from "./loop-drawing.ts";
import { type LoopOptions, planOf } from "./loop-plan.ts";
import type { Declaration } from "./protocol.ts";
import { drawUnits } from "./units/drawing.ts";
import { unitsPlanOf } from "./units/plan.ts";
import { outlineOf, type UnitsOptions } from "./units/unit.ts";
import { units } from "./units/units.ts";

/** What pawl.yaml and the flags come to. */
export type Arguments = LoopOptions & UnitsOptions;

export function hasUnits(args: unknown): boolean {
  const { units, split } = (args ?? {}) as Arguments;
  return units !== undefined || split !== undefined;
}

/** The workflow behind pawl.yaml and the flags, which are only its arguments. */
const configured: Workflow = {
  kind: "workflow",
  body: (run, args) => (hasUnits(args) ? units : loop)(run, args as Arguments),
  declare: (args) => (hasUnits(args) ? declareUnits : declareLoop)(args as Arguments),
};

export default configured;

function declareLoop(args: Arguments): Declaration {
  const plan = planOf(args);
  const roles = [...plan.cycle, ...plan.onStall];
  return { settings: {}, checks: plan.checks, roles, acts: plan.action ? [plan.action] : [], drawing: drawLoop(plan) };
}

function declareUnits(args: Arguments): Declaration {
  const plan = unitsPlanOf(args);
  const needsAgents = plan.splitter !== undefined || plan.units.some(({ goal }) => goal);
  return {
    settings: {},
    checks: plan.checks,
    roles: [...(needsAgents ? plan.cycle : []), plan.splitter, plan.learner].filter((role) => role !== undefined),
    acts: plan.action ? [plan.action] : [],
    unitChecks: plan.units.flatMap(({ checks, scopes }) => checks.map((check) => ({ check, scope: scopes[0] }))),
    drawing: drawUnits(plan.units.map(outlineOf)),
  };
}

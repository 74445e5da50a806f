import { type Arguments, hasUnits } from "./arguments.ts";
import type { Workflow } from "./define.ts";
import { loop } from "./loop.ts";
import { drawLoop } from "./loop-drawing.ts";
import { planOf } from "./loop-plan.ts";
import type { Role } from "./nouns.ts";
import type { Declaration } from "./protocol.ts";
import { drawUnits } from "./units/drawing.ts";
import { unitsPlanOf } from "./units/plan.ts";
import { outlineOf } from "./units/unit.ts";
import { units } from "./units/units.ts";

/** The workflow behind pawl.yaml and the flags, which are only its arguments. */
const configured: Workflow = {
  kind: "workflow",
  body: (run, args) => (hasUnits(args) ? units : loop)(run, args as Arguments),
  declare: (args) => (hasUnits(args) ? declareUnits : declareLoop)(args as Arguments),
};

export default configured;

/** The roles of tests-first that the file sets, so that their agents are shown and their briefs pinned. */
function overridesIn({ tester, reviewer, cycle = [] }: Arguments): Role[] {
  const given = Object.entries({ tester, reviewer }).flatMap(([name, role]) => (role ? { ...role, name } : []));
  return given.filter(({ name }) => !cycle.some((role) => role.name === name));
}

function declareLoop(args: Arguments): Declaration {
  const plan = planOf(args);
  const roles = [...plan.cycle, ...plan.onStall, ...overridesIn(args)];
  return { settings: {}, checks: plan.checks, roles, acts: plan.action ? [plan.action] : [], drawing: drawLoop(plan) };
}

function declareUnits(args: Arguments): Declaration {
  const plan = unitsPlanOf(args);
  const needsAgents = plan.splitter !== undefined || plan.units.some(({ goal }) => goal);
  return {
    settings: {},
    checks: plan.checks,
    roles: [...(needsAgents ? plan.cycle : []), plan.splitter, plan.learner, ...overridesIn(args)].filter(
      (role) => role !== undefined,
    ),
    acts: plan.action ? [plan.action] : [],
    unitChecks: plan.units.flatMap(({ checks, scopes }) => checks.map((check) => ({ check, scope: scopes[0] }))),
    drawing: drawUnits(plan.units.map(outlineOf)),
  };
}

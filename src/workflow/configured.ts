import type { Workflow } from "./define.ts";
import { loop } from "./loop.ts";
import { drawLoop } from "./loop-drawing.ts";
import { type LoopOptions, planOf } from "./loop-plan.ts";

/** The workflow behind pawl.yaml and the flags, which are only its arguments. */
const configured: Workflow = {
  kind: "workflow",
  body: (run, args) => loop(run, args as LoopOptions),
  declare(args) {
    const plan = planOf(args as LoopOptions);
    const roles = [...plan.cycle, ...plan.onStall];
    return {
      settings: {},
      checks: plan.checks,
      roles,
      acts: plan.action ? [plan.action] : [],
      drawing: drawLoop(plan),
    };
  },
};

export default configured;

import { type Arguments, hasUnits } from "./arguments.ts";
import type { Workflow } from "./define.ts";
import { loop } from "./loop.ts";
import { declareLoop } from "./loop-declaration.ts";
import { declareUnits } from "./units/declaration.ts";
import { units } from "./units/units.ts";

/** The workflow behind pawl.yaml and the flags, which are only its arguments. */
const configured: Workflow = {
  kind: "workflow",
  body: (run, args) => (hasUnits(args) ? units : loop)(run, args as Arguments),
  declare: (args) => (hasUnits(args) ? declareUnits : declareLoop)(args as Arguments),
};

export default configured;

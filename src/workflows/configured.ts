import type { Workflow } from "../sdk/index.ts";
import { type Arguments, hasUnits } from "./arguments.ts";
import { declareLoop } from "./loop/declaration.ts";
import { loop } from "./loop.ts";
import { declareUnits } from "./units/declaration.ts";
import { units } from "./units.ts";

/** The workflow behind pawl.yaml and the flags, which are only its arguments. */
const configured: Workflow = {
  kind: "workflow",
  body: (run, args) => (hasUnits(args) ? units : loop)(run, args as Arguments),
  declare: (args) => (hasUnits(args) ? declareUnits : declareLoop)(args as Arguments),
};

export default configured;

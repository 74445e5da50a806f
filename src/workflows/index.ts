/** What `import ... from "pawl"` gives a workflow file. */
export * from "../sdk/index.ts";
export type { Branch, Edge, Facts, Graph, Node, Route } from "./graph/definition.ts";
export { graph } from "./graph.ts";
export type { LoopOptions } from "./loop/plan.ts";
export { loop } from "./loop.ts";
export type { Unit, UnitsOptions } from "./units/unit.ts";
export { units } from "./units.ts";

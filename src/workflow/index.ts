/** What `import ... from "pawl"` gives a workflow file. */
export type { Condition } from "./condition.ts";
export { check, role, type Workflow, workflow } from "./define.ts";
export type { Branch, Edge, Facts, Graph, Node, Route } from "./graph/definition.ts";
export { graph } from "./graph/graph.ts";
export { loop } from "./loop.ts";
export type { LoopOptions } from "./loop-plan.ts";
export type { Check, Evidence, Proof, Proved, Review, Role, Session, Snapshot, StopReason, Verdict } from "./nouns.ts";
export type { Executed, Merged, Milestone, Restored } from "./protocol.ts";
export type { Ratcheted, RatchetRules } from "./ratchet.ts";
export type { StandardSchema } from "./reply.ts";
export type {
  Action,
  AgentOptions,
  Approval,
  Body,
  CheckOptions,
  ChildOptions,
  ChildResult,
  CommitOptions,
  DoneOptions,
  KeepOptions,
  PutBackOptions,
  RequestOptions,
  Run,
} from "./run.ts";
export type { Agent, Duration, Limits, SandboxSettings, Service, Settings, SpendLimits } from "./settings.ts";
export type { Assignment, Availability, Unit, UnitState, UnitsOptions } from "./units/unit.ts";
export { units } from "./units/units.ts";

/** The public API of a workflow. The built-in workflows import nothing else, so a copy of one runs as your own. */

// Lost and failing tests.
export { describeDropped, failuresIn, LONGEST_UNPROVED_REASON } from "./behaviour.ts";

// Writing briefs.
export {
  describeIgnored,
  describeResult,
  describeReviews,
  describeVerdicts,
  fenced,
  section,
  sections,
} from "./brief.ts";

// Limits.
export { describeReached, limitOf, raiseFlag } from "./budget.ts";

// Conditions over checks, as in `done` and `abort`.
export {
  type Condition,
  checksNamedIn,
  describeCondition,
  evaluateCondition,
  hasPassed,
  holds,
  reversedIn,
} from "./condition.ts";

// Defining a workflow, and its roles and checks.
export { check, role, workflow } from "./define.ts";

// Durations.
export { milliseconds } from "./duration.ts";
export type { Duration, Limits, SpendLimits } from "./limits.ts";
// Lists of names.
export { findCycle, union, uniqueBy } from "./lists.ts";
// What steps take and give.
export type {
  Check,
  Evidence,
  Finding,
  LapOutcome,
  Proved,
  Review,
  Role,
  Session,
  Snapshot,
  StopReason,
  Verdict,
  Work,
} from "./nouns.ts";
// What shows that a goal is met.
export { PROOFS, type Proof } from "./proof.ts";
// What a workflow declares, and what it writes to the log.
export {
  type Declaration,
  type Drawing,
  type Executed,
  type Merged,
  type Milestone,
  type Restored,
  summarise,
  summariseMeasured,
  type UnitOutline,
  type VerdictSummary,
} from "./protocol.ts";
// Comparing verdicts.
export {
  compareScores,
  describeLost,
  isComparedSideBySide,
  losesUnexplained,
  pairsOf,
  type Ratcheted,
  type RatchetRules,
  ratchet,
} from "./ratchet.ts";
// Telling the run what a workflow will need.
export { declareNeeds } from "./rehearsal.ts";
// Typed replies.
export type { StandardSchema } from "./reply.ts";
// All that a workflow can do.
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
  Halt,
  KeepOptions,
  PutBackOptions,
  RequestOptions,
  Run,
  StopOptions,
  Workflow,
} from "./run.ts";
// Running several checks.
export { checkInOrder, circularAfter } from "./run-checks.ts";
// Scores that vary between runs.
export { describeEstimate, describeMeasurement, type Estimate, type Measurement } from "./scores.ts";
// A run's settings.
export type { Agent, Rates, SandboxSettings, Service, Settings } from "./settings.ts";

// Units, as the run knows them.
export type { Assignment, Availability, UnitProof, UnitState, UnitStatus } from "./unit-state.ts";

// Writing messages.
export { count, excerpt, listed, oneLine, quoted } from "./words.ts";

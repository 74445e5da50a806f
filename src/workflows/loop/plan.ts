import {
  type Check,
  type Condition,
  checksNamedIn,
  circularAfter,
  compareScores,
  count,
  describeCondition,
  evaluateCondition,
  hasPassed,
  holds,
  isComparedSideBySide,
  listed,
  oneLine,
  PROOFS,
  type Proof,
  type RatchetRules,
  type Review,
  type Role,
  reversedIn,
  type Snapshot,
  type Verdict,
  type VerdictSummary,
} from "../../sdk/index.ts";
import type { History } from "../history.ts";
import { type RoleOverrides, testsFirstRoles } from "../tests-first.ts";

export interface LoopOptions extends RoleOverrides {
  /** What this loop is for, beside the run's goal. */
  goal?: string;
  /** What a person wants changed in work that is already there. Scores are then held, and not pursued. */
  feedback?: string;
  /** An earlier run's frozen tests, with its code so far. The loop builds on that until they pass. */
  unfinished?: Snapshot;
  checks: Check[];
  /** By default, the run's. If that is not set: `tests-first` for a goal whose checks pass already, or else `checks`. */
  proof?: Proof;
  /** The roles of one lap, in order. One plain role when absent. */
  cycle?: Role[];
  /** Who takes one lap at each stall, in order, before the loop gives up. */
  onStall?: Role | Role[];
  /** By default, every check has to pass. */
  done?: Condition;
  abort?: Condition;
  keep?: "not-worse" | "better";
  /** How many candidates for a better score are at work at once. One by default. */
  parallel?: number;
  /** An irreversible command to run, with a person's approval, once `done` holds. */
  then?: string;
}

/** A loop's options with every default filled in. */
export interface Plan extends Pick<LoopOptions, "goal" | "feedback" | "checks" | "abort"> {
  proof: Proof;
  /** Under `tests-first`. */
  tester?: Role;
  reviewer?: Role;
  cycle: Role[];
  onStall: Role[];
  done: Condition;
  rules: RatchetRules;
  /** Scores with no target, which are pursued until they stop improving. */
  pursued: Check[];
  /** Every score that `done` wants and that is not a duel. A search works on these. */
  scores: Check[];
  parallel: number;
  action?: string;
}

/** Work that a session can begin on. */
export interface Position {
  snapshot: Snapshot;
  verdicts: Verdict[];
  /** The verdicts with their scores as the ratchet measured them. */
  measured?: VerdictSummary[];
  /** The lap that made it, and the commit that was the best then. The start is lap 0. */
  lap?: number;
  onto: string;
}

/** A line of work that may get worse for a few laps. */
export interface Branch {
  number: number;
  tip: Position;
  lapsLeft: number;
  /** The merit of its most promising lap. */
  record: number;
}

/** What a search has learned since its last gain. */
export interface Search {
  /** Rolled-back attempts that can be built on, the most promising first. */
  leads: Position[];
  /** The open ones, in the order of their next turns. */
  branches: Branch[];
  widenings: number;
}

/** All that one lap hands to the next. */
export interface LoopState {
  best: { snapshot: Snapshot; verdicts: Verdict[] };
  /** The lap that made the best. It is unknown once a rejection has undone some. */
  bestLap?: number;
  start: VerdictSummary[];
  /** A line for each of the latest attempts at a score. */
  ideas: string[];
  search?: Search;
  /** Set once a resume has shown that the start needs another proof than it first seemed to. */
  proof?: Proof;
  /** What the proof is measured from. */
  since: Snapshot;
  /** Set while `best` holds frozen tests that fail, and so is not on the branch. It will go `onto` the branch's tip. */
  draft?: { tests: Snapshot; onto: Snapshot };
  /** The tester goes next. */
  wantsTests?: boolean;
  /** The tests for the goal were written before its code. */
  testedFirst?: boolean;
  /** Why checks that pass are not enough: the proof is lacking, or something new was put back. */
  lacking?: string;
  dropped?: string;
  /** The last lap's reason why no test can show the goal, and the tester's. */
  explanation?: string;
  testerSaid?: string;
  outOfBudget?: boolean;
  sessionsSoFar?: number;
  history: History;
  /** The latest review of each reviewing role. */
  reviews: Review[];
  /** How many times reviewers have held back a passing result. */
  heldBack: number;
  /** How many of the `onStall` roles have had their lap since the last improvement. */
  stallHelpersUsed: number;
  resumes: number;
  improved?: boolean;
  question?: string;
  /** A person's reason for rejecting a result, and the lap after which they did. */
  rejection?: string;
  rejectedAt?: number;
}

export function planOf(options: LoopOptions): Plan {
  const {
    goal,
    feedback,
    proof = "checks",
    checks,
    abort,
    keep,
    cycle = [{ name: "builder" }],
    onStall = [],
    parallel = 1,
  } = options;
  if (!Array.isArray(checks) || checks.length === 0) throw new TypeError("a loop needs at least one check");
  if (!PROOFS.includes(proof)) throw new TypeError(`proof must be one of ${PROOFS.join(", ")}, not "${proof}"`);
  const names = checks.map(({ name }) => name);
  const alarms = abort === undefined ? [] : reversedIn({ not: abort });
  const done = options.done ?? { all: names.filter((name) => !alarms.includes(name)) };
  const whole: Condition = abort === undefined ? done : { all: [done, { not: abort }] };

  const referenced = [...checksNamedIn(whole).map(({ check }) => check), ...checks.flatMap(({ after = [] }) => after)];
  const unknown = referenced.find((name) => !names.includes(name));
  if (unknown) throw new TypeError(`the loop has no check named "${unknown}"`);
  if (checksNamedIn(done).length === 0) throw new TypeError("`done` names no check");
  const circle = circularAfter(checks);
  if (circle) throw new TypeError(`these checks wait for each other: ${circle.join(" -> ")}`);
  if (cycle.every(({ review }) => review)) throw new TypeError("the cycle needs a role that is not a reviewer");

  const wanted = checksNamedIn(done).filter((mention) => mention.wanted);
  const scored = checks.filter(({ name, score }) => score && wanted.some(({ check }) => check === name));
  const pursued = scored.filter(({ target }) => !feedback && target === undefined);
  const scores = scored.filter(({ against }) => !against);
  if (!Number.isInteger(parallel) || parallel < 1) throw new TypeError("parallel must be a whole number, 1 or more");
  if (parallel > 1 && scores.length === 0)
    throw new TypeError(
      "parallel is for units, or for a loop that improves a score. Give a check a `score`, split the work into `tasks` or `units`, or leave parallel out",
    );
  const rules = { keep, reversed: reversedIn(whole) };
  const action = options.then;
  const given = { goal, feedback, proof, checks, abort, cycle, parallel, action };
  return { ...given, onStall: [onStall].flat(), done, rules, pursued, scores };
}

/** The plan once the start has shown which proof it needs. */
export function withProof(plan: Plan, proof: Proof, overrides: RoleOverrides): Plan {
  if (proof !== "tests-first") return { ...plan, proof };
  const { tester, builders, reviewer } = testsFirstRoles(plan.cycle, overrides);
  // A new feature improves no check, so unless there is a score, `keep: better` would roll it back.
  const rules = plan.pursued.length > 0 ? plan.rules : { ...plan.rules, keep: undefined };
  return { ...plan, proof, tester, cycle: builders, reviewer, rules };
}

/** What will count as done, in words. */
export function doneWhen({ done, pursued }: Plan, proof: Proof, verdicts: Verdict[]): string {
  const names = new Set(checksNamedIn(done).map(({ check }) => check));
  const isPlain = typeof done === "string" || ("all" in done && done.all.every((part) => typeof part === "string"));
  const checks = isPlain
    ? `${describeCondition(done)} ${names.size === 1 ? "passes" : "pass"}`
    : `${describeCondition(done)} holds`;
  if (proof === "tests-first") return `done when a tester's new tests for the goal fail, and then pass, and ${checks}`;
  if (proof === "tests") return `done when the work brings tests that fail without it, and ${checks}`;
  if (proof === "none") return `done when something has changed and ${checks}, which shows no regressions only`;
  if (pursued.length > 0)
    return `done when ${checks}, and ${pursued.length > 1 ? "each of " : ""}${listed(pursued.map(({ name }) => name))} has beaten the start and stops improving`;
  if (holds(done, verdicts)) return `done when ${checks}, which is so already`;

  const unmet = verdicts.filter(({ check, status }) => names.has(check) && status !== "pass");
  if (!isPlain || !unmet.every(({ failing }) => failing?.length)) return `done when ${checks}`;
  const failed = unmet.reduce((sum, { tests }) => sum + (tests?.failed ?? 0), 0);
  const shown = listed(
    unmet.flatMap(({ failing = [] }) => failing.map((name) => oneLine(name, 80))),
    3,
    failed,
  );
  return `done when ${failed === 1 ? "this" : "these"} ${count(failed, "failing test")} ${failed === 1 ? "passes" : "pass"}: ${shown}`;
}

/** Whether `done` holds. A pursued score counts only once the loop is `givingUp`, and only if it beat the start. */
export function isDone(plan: Plan, state: LoopState, givingUp: boolean): boolean {
  if (state.rejectedAt === state.history.laps || state.draft || state.wantsTests) return false;
  if (plan.proof !== "checks" && state.history.laps === 0) return false;
  const { verdicts } = state.best;
  const truth = evaluateCondition(plan.done, (name) => {
    const pursued = plan.pursued.find((check) => check.name === name);
    return hasPassed(verdicts, name) && (!pursued || (givingUp && beatStart(pursued, state)));
  });
  return truth === true;
}

/** Names the pursued scores that keep a run from being satisfied, where another has improved. */
export function describeUnbeaten({ pursued }: Plan, state: LoopState): string | undefined {
  const names = pursued.filter((check) => !beatStart(check, state)).map(({ name }) => name);
  if (names.length === 0 || names.length === pursued.length) return undefined;
  return `Every pursued score has to beat the start, and ${listed(names)} did not. To only hold a score, give it a \`target\``;
}

/** For a noisy score, a gain in some lap earns the fresh measurement that then decides. */
function beatStart(check: Check, { best, start, improved = false }: LoopState): boolean {
  if (check.against) return improved;
  const now = best.verdicts.find((verdict) => verdict.check === check.name);
  const then = start.find((verdict) => verdict.check === check.name)?.score;
  if (now?.gain) return now.gain.outcome === "better";
  if (now?.score === undefined || then === undefined) return now?.score !== undefined;
  return isComparedSideBySide(check, now) ? improved : compareScores(check, now.score, then) > 0;
}

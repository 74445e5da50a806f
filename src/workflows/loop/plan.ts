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
  action?: string;
}

/** All that one lap hands to the next. */
export interface LoopState {
  best: { snapshot: Snapshot; verdicts: Verdict[] };
  start: VerdictSummary[];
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
  const pursued = checks.filter(
    ({ name, score, target }) =>
      !feedback && score && target === undefined && wanted.some(({ check }) => check === name),
  );
  const rules = { keep, reversed: reversedIn(whole) };
  const action = options.then;
  return { goal, feedback, proof, checks, abort, cycle, onStall: [onStall].flat(), done, rules, pursued, action };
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
    return `done when ${checks}, and ${listed(pursued.map(({ name }) => name))} has beaten the start and stops improving`;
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

function beatStart(check: Check, { best, start, improved = false }: LoopState): boolean {
  if (check.against) return improved;
  const [now, then] = [best.verdicts, start].map((all) => all.find((verdict) => verdict.check === check.name)?.score);
  return now !== undefined && (then === undefined || compareScores(check, now, then) > 0);
}

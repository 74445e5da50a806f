import { type Condition, evaluate, mentions, reversedIn, truthIn } from "./condition.ts";
import type { History } from "./history.ts";
import { circularAfter } from "./judge.ts";
import type { Check, Review, Role, Snapshot, Verdict } from "./nouns.ts";
import type { Summary } from "./protocol.ts";
import { compareScores, type RatchetRules } from "./ratchet.ts";

export interface LoopOptions {
  /** What this loop is for, beside the run's goal. */
  goal?: string;
  checks: Check[];
  /** The roles of one lap, in order. One plain role when absent. */
  cycle?: Role[];
  /** Who takes one lap at each stall, in order, before the loop gives up. */
  onStall?: Role | Role[];
  /** Every check when absent. */
  done?: Condition;
  abort?: Condition;
  keep?: "not-worse" | "better";
  /** An irreversible command to run, with a person's approval, once `done` holds. */
  then?: string;
}

/** A loop's options with every default filled in. */
export interface Plan extends Pick<LoopOptions, "goal" | "checks" | "abort"> {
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
  start: Summary[];
  history: History;
  /** The latest review of each reviewing role. */
  reviews: Review[];
  /** How many times reviewers have held back a passing result. */
  heldBack: number;
  /** How many of the `onStall` roles have had their lap since the last improvement. */
  rung: number;
  resumes: number;
  improved?: boolean;
  question?: string;
  /** A person's reason for rejecting a result, and the lap after which they did. */
  rejection?: string;
  rejectedAt?: number;
}

export function planOf(options: LoopOptions): Plan {
  const { goal, checks, abort, keep, cycle = [{ name: "builder" }], onStall = [] } = options;
  if (!Array.isArray(checks) || checks.length === 0) throw new TypeError("a loop needs at least one check");
  const names = checks.map(({ name }) => name);
  const alarms = abort === undefined ? [] : reversedIn({ not: abort });
  const done = options.done ?? { all: names.filter((name) => !alarms.includes(name)) };
  const whole: Condition = abort === undefined ? done : { all: [done, { not: abort }] };

  const referenced = [...mentions(whole).map(({ check }) => check), ...checks.flatMap(({ after = [] }) => after)];
  const unknown = referenced.find((name) => !names.includes(name));
  if (unknown) throw new TypeError(`the loop has no check named "${unknown}"`);
  if (mentions(done).length === 0) throw new TypeError("`done` names no check");
  const circle = circularAfter(checks);
  if (circle) throw new TypeError(`these checks wait for each other: ${circle.join(" -> ")}`);
  if (cycle.every(({ review }) => review)) throw new TypeError("the cycle needs a role that is not a reviewer");

  const wanted = mentions(done).filter((mention) => mention.wanted);
  const pursued = checks.filter(
    ({ name, score, target }) => score && target === undefined && wanted.some(({ check }) => check === name),
  );
  const rules = { keep, reversed: reversedIn(whole) };
  return { goal, checks, abort, cycle, onStall: [onStall].flat(), done, rules, pursued, action: options.then };
}

/** Whether `done` holds. A pursued score counts only once the loop is `givingUp`, and only if it beat the start. */
export function met(plan: Plan, state: LoopState, givingUp: boolean): boolean {
  if (state.rejectedAt === state.history.laps) return false;
  const { verdicts } = state.best;
  const truth = evaluate(plan.done, (name) => {
    const pursued = plan.pursued.find((check) => check.name === name);
    return truthIn(verdicts, name) && (!pursued || (givingUp && beatStart(pursued, state)));
  });
  return truth === true;
}

function beatStart(check: Check, { best, start, improved = false }: LoopState): boolean {
  if (check.against) return improved;
  const [now, then] = [best.verdicts, start].map((all) => all.find((verdict) => verdict.check === check.name)?.score);
  return now !== undefined && (then === undefined || compareScores(check, now, then) > 0);
}

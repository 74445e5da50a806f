import {
  describeIgnored,
  describeReached,
  type Halt,
  type Limits,
  limitOf,
  listed,
  quoted,
  type Role,
  raiseFlag,
  type StopOptions,
} from "../../sdk/index.ts";
import { repeatedlyPutBack, resetStall, stalled } from "../history.ts";
import { soughtIn, widened } from "../search/branches.ts";
import { describeUnbeaten, type LoopState, type Plan } from "./plan.ts";

/**
 * What a loop that is not yet satisfied does next, and its state once it has. Work with a `width` is a round of a
 * search, of so many laps at once.
 */
export type Move = { state: LoopState } & (
  | { to: "work"; roles: Role[]; width?: number }
  | { to: "ask"; question: string }
  | { to: "stop"; reason: Halt; detail: string; options: StopOptions }
);

/** An agent's question comes first, then the limit on laps, then a stall. */
export function nextMove(plan: Plan, state: LoopState, limits: Limits): Move {
  const { history, question, stallHelpersUsed } = state;
  const fresh = { ...state, history: resetStall(history) };
  if (question) return { to: "ask", question, state: { ...fresh, question: undefined } };

  const laps = { meter: "laps", used: history.laps, limit: limitOf(limits, "laps") } as const;
  if (laps.used >= laps.limit) return stop(state, "budget_exceeded", describeReached(laps), raiseFlag(laps));

  const stall = stalled(history, limits);
  const isSearch = !state.draft && soughtIn(plan, state.best).length > 0;
  // A session that the budget refused would hold up the judging of those after it.
  const affordable = Math.floor((limitOf(limits, "sessions") - (state.sessionsSoFar ?? 0)) / plan.cycle.length);
  const width = isSearch ? Math.max(1, Math.min(plan.parallel, laps.limit - laps.used, affordable)) : undefined;
  if (!stall || state.search?.branches.length) return { to: "work", roles: plan.cycle, width, state };
  const helper = plan.onStall[stallHelpersUsed];
  if (helper) return { to: "work", roles: [helper], state: { ...fresh, stallHelpersUsed: stallHelpersUsed + 1 } };
  const search = isSearch && widened(plan, state, limits);
  return search
    ? { to: "work", roles: plan.cycle, width, state: { ...state, search } }
    : stop(state, "no_progress", [stall, describeUnbeaten(plan, state)].filter(Boolean).join(". "));
}

/** Whether the loop has stalled with nobody left to help, and can widen its search no further. */
export function givingUp(plan: Plan, state: LoopState, limits: Limits): boolean {
  if (stalled(state.history, limits) === undefined || state.stallHelpersUsed < plan.onStall.length) return false;
  return state.outOfBudget || nextMove(plan, { ...state, question: undefined }, limits).to === "stop";
}

/** When the agent keeps editing a protected file, the stop says which, and how to lift it. */
function stop(state: LoopState, reason: Halt, cause: string, flags?: string): Move {
  const paths = repeatedlyPutBack(state.history);
  const lift = paths.slice(0, 3).map((path) => `--unprotect ${quoted(path)}`);
  const { ignored, said, putBack } = state.history.recent.at(-1) ?? {};
  const orExplain = putBack ? ", or use `pawl say` to have it give its reason in APPROVAL.md" : "";
  const advice = `The agent's edits to ${listed(paths)} were put back; to allow them, resume with ${lift.join(" ")}${orExplain}`;
  const { lacking, dropped, draft, best } = state;
  const parts = [
    cause,
    (dropped ?? lacking) && `The work is not done: ${dropped ?? lacking}`,
    draft &&
      `The tests for the goal are not on the branch yet. See them: pawl diff --commit ${best.snapshot.commit.slice(0, 12)}`,
    paths.length > 0 && advice,
    describeIgnored(ignored)?.replace(/\.$/, ""),
    reason === "no_progress" && said && `The agent's last words: "${said}"`,
  ];
  const detail = parts.filter(Boolean).join(". ");
  return { to: "stop", reason, detail, options: { at: `lap ${state.history.laps}`, flags }, state };
}

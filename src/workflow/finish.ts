import { measure } from "./brief.ts";
import { limitOf } from "./budget.ts";
import { holds } from "./condition.ts";
import { forgive } from "./history.ts";
import { judge } from "./judge.ts";
import type { LoopState, Plan } from "./loop-plan.ts";
import { nextMove } from "./next-move.ts";
import type { Review } from "./nouns.ts";
import type { Run } from "./run.ts";
import { excerpt } from "./words.ts";

/**
 * What stands between `done` holding and the run being satisfied: reviewers, a person, and `then`.
 * It returns only when one of them sends the work back.
 */
export async function finish(run: Run, plan: Plan, before: LoopState): Promise<LoopState> {
  const state = { ...before, best: await confirm(run, plan, before), reviews: await review(run, plan, before) };
  const { snapshot, verdicts } = state.best;
  if (!holds(plan.done, verdicts)) return state;
  const rejected = (reason: string): LoopState => ({
    ...state,
    heldBack: 0,
    history: forgive(state.history),
    rejection: excerpt(reason, 4000),
    rejectedAt: state.history.laps,
  });

  const objections = state.reviews.filter(({ status }) => status !== "approved");
  if (objections.length > 0) {
    const actionable = objections.some(({ status }) => status === "objected");
    const roundsLeft = state.heldBack < limitOf(run.limits, "reviews");
    const lapsLeft = nextMove(plan, { ...state, question: undefined }, run.limits).to === "work";
    if (actionable && roundsLeft && lapsLeft) return { ...state, heldBack: state.heldBack + 1 };
    const approval = await run.approve(bothSides(state, objections), snapshot);
    if (!approval.approved) return rejected(approval.reason);
  }

  const opinion = await run.vouch(verdicts, { when: plan.done });
  if (!opinion.approved) return rejected(opinion.reason);

  while (plan.action) {
    const action = await run.act(plan.action, snapshot);
    if (action.outcome === "rejected") return rejected(action.reason);
    if (action.outcome === "unknown" || action.exitCode === 0) break;
    await run.stop("blocked", `\`${plan.action}\` exited ${action.exitCode}: ${action.output.slice(-500)}`, {
      at: "then",
    });
  }
  return run.done(verdicts, { when: plan.done });
}

/** A pursued score ends at a stall and not at a lap, so its verdicts lose their cache only here. */
async function confirm(run: Run, plan: Plan, { best }: LoopState): Promise<LoopState["best"]> {
  if (plan.pursued.length === 0) return best;
  const { snapshot } = best;
  const verdicts = await judge(plan.checks, snapshot, async (check) => {
    const known = best.verdicts.find((verdict) => verdict.check === check.name && verdict.status !== "skipped");
    return known && !check.cache ? known : run.check(check, snapshot, { clean: true });
  });
  return { snapshot, verdicts };
}

/** Every reviewer's word on exactly the commit that would be delivered. The untouched start needs none. */
async function review(run: Run, plan: Plan, { best, reviews, history }: LoopState): Promise<Review[]> {
  if (history.laps === 0) return [];
  const all: Review[] = [];
  for (const role of plan.cycle.filter((candidate) => candidate.review)) {
    const known = reviews.find((given) => given.role === role.name && given.commit === best.snapshot.commit);
    all.push(known ?? (await run.agent({ ...role, review: true }, best.snapshot, { lap: history.laps })).review);
  }
  return all;
}

function bothSides({ best, history }: LoopState, objections: Review[]): string {
  const said = history.recent.at(-1)?.said;
  return [
    "The checks pass, but a reviewer has not approved. Accept the result?",
    ...best.verdicts.map((verdict) => `check ${verdict.check}: ${verdict.status} ${measure(verdict)}`.trim()),
    ...(said ? [`the agent: ${said}`] : []),
    ...objections.flatMap(({ role, findings }) =>
      (findings.length > 0 ? findings : ["objects"]).map((text) => `${role}: ${text}`),
    ),
  ].join("\n");
}

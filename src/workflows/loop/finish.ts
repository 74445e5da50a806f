import {
  checkInOrder,
  describeMeasurement,
  describeResult,
  excerpt,
  limitOf,
  type Proved,
  type Review,
  type Run,
  type Snapshot,
  section,
  sections,
} from "../../sdk/index.ts";
import { resetStall } from "../history.ts";
import { stopForFailedAction } from "../stops.ts";
import { advisoryReview, noteFindings } from "../tests-first.ts";
import { judgeAll } from "./lap.ts";
import { nextMove } from "./next-move.ts";
import { isDone, type LoopState, type Plan } from "./plan.ts";

/**
 * What stands between `done` holding and the run being satisfied: the proof, reviewers, a person, and `then`.
 * It returns only when one of them sends the work back.
 */
export async function finish(run: Run, plan: Plan, before: LoopState): Promise<LoopState> {
  const best = await confirm(run, plan, before);
  const { snapshot, verdicts } = best;
  if (!isDone(plan, { ...before, best }, true)) return unconfirmed(run, { ...before, best });
  const proved = before.dropped ? undefined : await prove(run, plan, before);
  const lacking = before.dropped ?? proved?.lacking;
  const lapsLeft = nextMove(plan, { ...before, question: undefined }, run.limits).to === "work";
  if (proved?.suspected && lapsLeft) {
    await run.record({ type: "note", text: `not done: ${proved.suspected}` });
    return { ...before, best, lacking: proved.suspected };
  }
  if (lacking && !before.explanation) {
    if (lacking !== before.lacking) await run.record({ type: "note", text: `not done: ${lacking}` });
    return { ...before, best, lacking };
  }

  const state = { ...before, best, lacking, reviews: await review(run, plan, before) };
  const objections = state.reviews.filter(({ status }) => status !== "approved");
  if (objections.some(({ status }) => status === "objected")) {
    const reviewsLeft = state.heldBack < limitOf(run.limits, "reviews");
    if (reviewsLeft && lapsLeft)
      return { ...state, heldBack: state.heldBack + 1, wantsTests: plan.tester !== undefined };
  }
  if (plan.reviewer) {
    for (const objection of objections.filter(({ status }) => status === "objected"))
      await noteFindings(run, objection);
  } else if (objections.length > 0) {
    const approval = await run.approve(bothSides(state, objections), snapshot);
    if (!approval.approved) return rejected(run, plan, state, approval.reason);
  }

  const { since, explanation, dropped } = state;
  const proof = plan.proof === "tests-first" && !state.testedFirst ? "tests" : plan.proof;
  const claim = { when: plan.done, proof, since, ...(lacking && { explanation, lacking: dropped ?? lacking }) };
  const vouched = await run.vouch(verdicts, claim);
  if (!vouched.approved) return rejected(run, plan, state, vouched.reason, vouched.returnedTo);

  while (plan.action) {
    const action = await run.act(plan.action, snapshot);
    if (action.outcome === "rejected") return rejected(run, plan, state, action.reason);
    if (action.outcome === "unknown" || action.exitCode === 0) break;
    await stopForFailedAction(run, plan.action, action);
  }
  return run.done(verdicts, claim);
}

async function prove(
  run: Run,
  { proof, checks }: Plan,
  { best, since }: LoopState,
): Promise<Pick<Proved, "lacking" | "suspected">> {
  if (proof === "none" && best.snapshot.tree === since.tree) return { lacking: "nothing has changed" };
  const base = proof === "tests" || proof === "tests-first" ? since : undefined;
  return run.prove(best.snapshot, checks, { base, owed: true, suspectSince: since });
}

/** `returnedTo` is where the run went back to, if what was rejected is a change of behaviour. */
async function rejected(
  run: Run,
  plan: Plan,
  state: LoopState,
  reason: string,
  returnedTo?: Snapshot,
): Promise<LoopState> {
  const wentBack = returnedTo !== undefined && returnedTo.commit !== state.best.snapshot.commit;
  const undone = wentBack
    ? `That work is undone: \`git diff ${returnedTo.commit.slice(0, 12)} ${state.best.snapshot.commit.slice(0, 12)}\` shows it.`
    : undefined;
  return {
    ...state,
    ...(wentBack && {
      best: { snapshot: returnedTo, verdicts: await judgeAll(run, plan, returnedTo) },
      since: plan.proof === "none" ? returnedTo : state.since,
      bestLap: undefined,
      search: undefined,
      reviews: [],
      lacking: (await run.prove(returnedTo, plan.checks, { owed: true })).lacking,
      testedFirst: false,
    }),
    heldBack: 0,
    explanation: undefined,
    testerSaid: undefined,
    history: { ...resetStall(state.history), ...(wentBack && { recent: [] }) },
    rejection: sections(excerpt(reason, 4000), undone),
    rejectedAt: state.history.laps,
  };
}

/**
 * Measures each score afresh, beside the start. A loop that pursues one ends at a stall, so its other verdicts are
 * confirmed without caches only here.
 */
async function confirm(run: Run, plan: Plan, { best }: LoopState): Promise<LoopState["best"]> {
  const { snapshot } = best;
  const verdicts = await checkInOrder(plan.checks, snapshot, async (check) => {
    const known = best.verdicts.find((verdict) => verdict.check === check.name && verdict.status !== "skipped");
    if (check.run && plan.scores.includes(check)) return run.check(check, snapshot, { clean: true, since: run.start });
    return known && !(check.cache && plan.pursued.length > 0) ? known : run.check(check, snapshot, { clean: true });
  });
  return { snapshot, verdicts };
}

/** Says which score did not hold up, if that is why the work is not done after all. */
async function unconfirmed(run: Run, state: LoopState): Promise<LoopState> {
  const doubted = state.best.verdicts.find(({ noise, status, gain }) =>
    status === "pass" ? gain && gain.outcome !== "better" : noise,
  );
  if (!doubted) return state;
  const { check, status, reason, gain, hidden } = doubted;
  const figures = hidden ? "" : `: ${status === "pass" && gain ? describeMeasurement(gain) : reason}`;
  const lacking = `measured afresh, ${check} ${status === "pass" ? "does not beat the start" : "does not pass"}${figures}`;
  await run.record({ type: "note", text: `not done: ${lacking}` });
  return { ...state, lacking };
}

/** Each reviewer's review of exactly the commit that would be delivered. If no lap ran, none is needed. */
async function review(run: Run, plan: Plan, { best, reviews, history, outOfBudget }: LoopState): Promise<Review[]> {
  if (history.laps === 0) return [];
  const [{ snapshot }, lap] = [best, history.laps];
  const known = (name: string): Review | undefined =>
    reviews.find((given) => given.role === name && given.commit === snapshot.commit);
  const task = sections(section("Task", plan.goal), section("A person asked for these changes", plan.feedback));
  // If the budget is used up, the review is skipped: it could only ask for more work.
  if (plan.reviewer)
    return outOfBudget
      ? []
      : [known(plan.reviewer.name) ?? (await advisoryReview(run, plan.reviewer, snapshot, { lap, task }))];
  const all: Review[] = [];
  for (const role of plan.cycle.filter((candidate) => candidate.review))
    all.push(known(role.name) ?? (await run.agent({ ...role, review: true }, snapshot, { lap })).review);
  return all;
}

function bothSides({ best, history }: LoopState, objections: Review[]): string {
  const said = history.recent.at(-1)?.said;
  return [
    "The checks pass, but a reviewer has not approved. Accept the result?",
    ...best.verdicts.map((verdict) => `check ${verdict.check}: ${verdict.status} ${describeResult(verdict)}`.trim()),
    ...(said ? [`the agent: ${said}`] : []),
    ...objections.flatMap(({ role, findings }) =>
      (findings.length > 0 ? findings : ["objects"]).map((text) => `${role}: ${text}`),
    ),
  ].join("\n");
}

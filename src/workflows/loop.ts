import { checkInOrder, declareNeeds, holds, type Proof, type Run, summarise, type Verdict } from "../sdk/index.ts";
import { beginHistory, resetStall } from "./history.ts";
import { declareLoop } from "./loop/declaration.ts";
import { finish } from "./loop/finish.ts";
import { judgeAll, lap, testerSession } from "./loop/lap.ts";
import { givingUp, nextMove } from "./loop/next-move.ts";
import { doneWhen, isDone, type LoopOptions, type LoopState, type Plan, planOf, withProof } from "./loop/plan.ts";
import { searchRound } from "./search.ts";
import { judgeStart } from "./stops.ts";

/** Runs laps until `done` holds and the proof is given: a session of each role, then the checks, then keep or roll back. */
export async function loop(run: Run, options: LoopOptions): Promise<void> {
  declareNeeds(run, () => declareLoop(options));
  const given = planOf(options);
  const proofFor = (verdicts: Verdict[]): Proof => {
    // Checks that pass already say nothing about a goal.
    const isGreen = holds(given.done, verdicts) && given.pursued.length === 0;
    // If every check is a rubric, no check would run a new test, so tests cannot be the proof.
    const onGreen = given.checks.some(({ rubric }) => !rubric) ? "tests-first" : "none";
    return options.proof ?? run.proof ?? (isGreen && (given.goal || run.hasGoal) ? onGreen : "checks");
  };
  const verdicts = await judgeStart(run, given, (found) => ({
    proof: proofFor(found),
    doneWhen: doneWhen(given, proofFor(found), found),
  }));
  let plan = withProof(given, proofFor(verdicts), options);
  const { unfinished } = options;
  const first: LoopState = {
    best: unfinished
      ? { snapshot: unfinished, verdicts: await judgeAll(run, plan, unfinished, unfinished) }
      : { snapshot: run.start, verdicts },
    draft: unfinished && { tests: unfinished, onto: run.start },
    bestLap: 0,
    start: verdicts.map(summarise),
    ideas: [],
    since: run.start,
    history: beginHistory(run.start.tree),
    reviews: [],
    heldBack: 0,
    stallHelpersUsed: 0,
    resumes: run.resumes,
    wantsTests: plan.tester !== undefined,
    lacking:
      plan.feedback && !unfinished ? (await run.prove(run.start, plan.checks, { owed: true })).lacking : undefined,
  };

  await run.iterate(first, async (before) => {
    let state = before;
    if (before.resumes !== run.resumes)
      state = await withStartAsItIsNow(run, plan, await afterResume(run, plan, before), proofFor);
    if (state.proof) plan = withProof(given, state.proof, options);
    if (isDone(plan, state, givingUp(plan, state, run.limits))) state = await finish(run, plan, state);

    const move = nextMove(plan, state, run.limits);
    if (move.to === "ask") await run.ask(move.question);
    else if (move.to === "stop") await run.stop(move.reason, move.detail, move.options);
    else if (plan.tester && move.state.wantsTests) return testerSession(run, plan, plan.tester, move.roles, move.state);
    else if (move.width) return searchRound(run, plan, move.state, move.width);
    else return lap(run, plan, move.roles, move.state);
    return move.state;
  });
}

/** A resume resets the stall. It may also have changed the sandbox, so the best snapshot is judged again. */
async function afterResume(run: Run, plan: Plan, state: LoopState): Promise<LoopState> {
  const { resumes } = run;
  const { snapshot } = state.best;
  const verdicts = plan.checks.some(({ against }) => against)
    ? state.best.verdicts
    : await judgeAll(run, plan, snapshot, state.draft?.tests);
  return {
    ...state,
    resumes,
    best: { snapshot, verdicts },
    history: resetStall(state.history),
    search: state.search && { ...state.search, widenings: 0 },
    outOfBudget: undefined,
  };
}

/** A start that failed only for a wrong local setting passes once that is corrected, and then proves nothing about a goal. */
async function withStartAsItIsNow(
  run: Run,
  plan: Plan,
  state: LoopState,
  proofFor: (verdicts: Verdict[]) => Proof,
): Promise<LoopState> {
  const { start } = run;
  if (plan.proof !== "checks" && plan.pursued.length === 0) return state;
  const verdicts = await checkInOrder(plan.checks, start, (check) =>
    run.check(check, start, { base: start, best: start }),
  );
  const [proof, judged] = [proofFor(verdicts), { ...state, start: verdicts.map(summarise) }];
  if (plan.proof !== "checks" || proof === "checks") return judged;
  await run.record({ type: "note", text: `the start passes now, so this is ${doneWhen(plan, proof, verdicts)}` });
  return { ...judged, proof, wantsTests: proof === "tests-first" && state.best.snapshot.tree === start.tree };
}

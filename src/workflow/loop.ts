import { describeLaps, describeReviews, describeVerdicts, section, sections } from "./brief.ts";
import { holds } from "./condition.ts";
import { cycle } from "./cycle.ts";
import { finish } from "./finish.ts";
import { beginHistory, forgive, remember } from "./history.ts";
import { judge } from "./judge.ts";
import { type LoopOptions, type LoopState, met, type Plan, planOf } from "./loop-plan.ts";
import { givingUp, nextMove } from "./next-move.ts";
import type { Role, Snapshot, Verdict } from "./nouns.ts";
import { summarise } from "./protocol.ts";
import type { Run } from "./run.ts";
import { judgeStart, stopForAbort } from "./start.ts";
import { oneLine } from "./words.ts";

/** Runs laps until `done` holds: a session of each role, then the checks, then keep or roll back. */
export async function loop(run: Run, options: LoopOptions): Promise<void> {
  const plan = planOf(options);
  const verdicts = await judgeStart(run, plan, (snapshot) => judgeAll(run, plan, snapshot));
  const first: LoopState = {
    best: { snapshot: run.start, verdicts },
    start: verdicts.map(summarise),
    history: beginHistory(run.start.tree),
    reviews: [],
    heldBack: 0,
    rung: 0,
    resumes: run.resumes,
  };

  await run.iterate(first, async (before) => {
    let state = before.resumes === run.resumes ? before : await afterResume(run, plan, before);
    if (met(plan, state, givingUp(plan, state, run.limits))) state = await finish(run, plan, state);

    const move = nextMove(plan, state, run.limits);
    if (move.to === "work") return lap(run, plan, move.roles, move.state);
    if (move.to === "ask") await run.ask(move.question);
    else await run.stop(move.reason, move.detail, move.options);
    return move.state;
  });
}

async function lap(run: Run, plan: Plan, roles: Role[], state: LoopState): Promise<LoopState> {
  const { best, history } = state;
  const number = history.laps + 1;
  const work = await cycle(run, roles, best.snapshot, {
    lap: number,
    task: section("Task", plan.goal),
    context: contextOf(plan, state),
  });
  const { snapshot, changed, tampered } = work;

  const verdicts = snapshot.tree === best.snapshot.tree ? best.verdicts : await judgeAll(run, plan, snapshot);
  const aborts = plan.abort !== undefined && holds(plan.abort, verdicts);
  const { outcome, better, why } = aborts
    ? ({ outcome: "rolled_back", better: false, why: "abort holds" } as const)
    : await run.keep(snapshot, plan.rules);
  await run.record({
    type: "lap",
    lap: number,
    roles: roles.filter(({ review }) => !review).map(({ name }) => name),
    outcome,
    why,
    commit: snapshot.commit,
    tampered,
    verdicts: verdicts.map(summarise),
  });
  if (aborts) await stopForAbort(run, plan, `lap ${number}`);

  const broke = verdicts.flatMap((verdict) => (outcome === "rolled_back" && verdict.broke?.names.slice(0, 3)) || []);
  const summary = {
    lap: number,
    outcome,
    why,
    changed: changed.slice(0, 6),
    tampered,
    ignored: work.ignored,
    broke,
    said: oneLine(work.reply, 400),
  };
  return {
    ...state,
    best: outcome === "kept" ? { snapshot, verdicts } : best,
    history: remember(history, summary, snapshot.tree, better),
    reviews: work.reviews.length > 0 && outcome !== "rolled_back" ? work.reviews : state.reviews,
    question: work.question,
    rung: better ? 0 : state.rung,
    improved: state.improved || better,
  };
}

/** A resume resets the stall, and may have brought a sandbox in which the best is judged otherwise. */
async function afterResume(run: Run, plan: Plan, state: LoopState): Promise<LoopState> {
  const { resumes } = run;
  const { snapshot } = state.best;
  const verdicts = plan.checks.some(({ against }) => against)
    ? state.best.verdicts
    : await judgeAll(run, plan, snapshot);
  return { ...state, resumes, best: { snapshot, verdicts }, history: forgive(state.history) };
}

/** Verdicts that could satisfy the run are confirmed without any cache. */
async function judgeAll(run: Run, plan: Plan, snapshot: Snapshot): Promise<Verdict[]> {
  const verdicts = await judge(plan.checks, snapshot, (check) => run.check(check, snapshot));
  if (!plan.checks.some(({ cache }) => cache) || plan.pursued.length > 0 || !holds(plan.done, verdicts))
    return verdicts;
  return judge(plan.checks, snapshot, (check) => run.check(check, snapshot, { clean: true }));
}

function contextOf(plan: Plan, { best, history, reviews, rejection }: LoopState): string {
  return sections(
    describeVerdicts(best.verdicts, plan.checks, plan.rules.reversed),
    describeLaps(history.recent),
    describeReviews(reviews),
    section("A person rejected the last result", rejection),
  );
}

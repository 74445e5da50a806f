import { describeLaps, describeReviews, describeVerdicts, section, sections } from "./brief.ts";
import { describeReached, limitOf, raiseFlag } from "./budget.ts";
import { holds } from "./condition.ts";
import { cycle } from "./cycle.ts";
import { finish } from "./finish.ts";
import { beginHistory, contested, forgive, remember, stalled } from "./history.ts";
import { judge } from "./judge.ts";
import { type LoopOptions, type LoopState, met, type Plan, planOf } from "./loop-plan.ts";
import type { Snapshot, Verdict } from "./nouns.ts";
import { summarise } from "./protocol.ts";
import type { Run } from "./run.ts";
import { judgeStart, stopForAbort } from "./start.ts";
import { listed, oneLine, quoted } from "./words.ts";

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
    const stall = stalled(state.history, run.limits);
    const helper = stall ? plan.onStall[state.rung] : undefined;
    const laps = { meter: "laps", used: state.history.laps, limit: limitOf(run.limits, "laps") } as const;
    const at = `lap ${laps.used}`;
    const givingUp = stall !== undefined && !helper;

    if (met(plan, state, givingUp)) state = await finish(run, plan, state, givingUp || laps.used >= laps.limit);
    if (state.question) {
      await run.ask(state.question);
      return { ...state, question: undefined, history: forgive(state.history) };
    }
    if (laps.used >= laps.limit)
      await run.stop("budget_exceeded", ...advise(state, describeReached(laps), at, raiseFlag(laps)));
    else if (givingUp && stalled(state.history, run.limits)) await run.stop("no_progress", ...advise(state, stall, at));
    else if (helper)
      return lap(
        run,
        { ...plan, cycle: [helper] },
        { ...state, rung: state.rung + 1, history: forgive(state.history) },
      );
    else return lap(run, plan, state);
    return state;
  });
}

async function lap(run: Run, plan: Plan, state: LoopState): Promise<LoopState> {
  const { best, history } = state;
  const number = history.laps + 1;
  const work = await cycle(run, plan.cycle, best.snapshot, { lap: number, context: contextOf(plan, state) });
  const { snapshot, changed, tampered } = work;

  const verdicts = snapshot.tree === best.snapshot.tree ? best.verdicts : await judgeAll(run, plan, snapshot);
  const aborts = plan.abort !== undefined && holds(plan.abort, verdicts);
  const { outcome, better, why } = aborts
    ? ({ outcome: "rolled_back", better: false, why: "abort holds" } as const)
    : await run.keep(snapshot, plan.rules);
  await run.record({
    type: "lap",
    lap: number,
    roles: plan.cycle.filter(({ review }) => !review).map(({ name }) => name),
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
    section("Task", plan.goal),
    describeVerdicts(best.verdicts, plan.checks, plan.rules.reversed),
    describeLaps(history.recent),
    describeReviews(reviews),
    section("A person rejected the last result", rejection),
  );
}

/** When the agent keeps editing a protected file, the stop says which, and how to lift it. */
function advise(state: LoopState, detail: string, at: string, flags = ""): [string, { at: string; flags?: string }] {
  const paths = contested(state.history);
  if (paths.length === 0) return [detail, { at, flags }];
  const lift = paths.slice(0, 3).map((path) => `--unprotect ${quoted(path)}`);
  const advice = `The agent kept editing ${listed(paths)}, which is protected; if it should, resume with ${lift.join(" ")}`;
  return [`${detail}. ${advice}`, { at, flags }];
}

/**
 * The search for a better score. It is greedy while that works: each round tries `parallel` candidates on the best.
 * At a stall it widens into a few branches, which may get worse for some laps. Only a gain on the best is ever kept.
 */
import { type Run, type Snapshot, sections } from "../sdk/index.ts";
import type { Cycled } from "./cycle.ts";
import { endLap, judgeAll, sessions } from "./loop/lap.ts";
import type { Branch, LoopState, Plan, Position } from "./loop/plan.ts";
import { branchAfter, isViable, meritOf, withLead } from "./search/branches.ts";
import { describeIdea, describeIdeas, describeTurn, IDEAS_KEPT } from "./search/ideas.ts";

/** One lap of a round: where its session begins, and the branch that it takes a step on, if any. */
interface Turn {
  lap: number;
  /** Laps that run side by side each have a scope of their own. */
  run: Run;
  from: Position;
  branch?: Branch;
}

/** Runs up to `width` laps side by side, and judges them in order. */
export async function searchRound(run: Run, plan: Plan, before: LoopState, width: number): Promise<LoopState> {
  const { best, bestLap, history, search } = before;
  const branches = search?.branches.slice(0, width) ?? [];
  const starts = branches.length > 0 ? branches : Array<undefined>(width).fill(undefined);
  const turns = starts.map(
    (branch, index): Turn => ({
      lap: history.laps + index + 1,
      run: starts.length > 1 ? run.scope(`candidate-${index + 1}`) : run,
      from: branch?.tip ?? { ...best, lap: bestLap, onto: best.snapshot.commit },
      branch,
    }),
  );
  const working = turns.map(({ run: own, lap, from, branch }, index) => {
    const more = sections(describeIdeas(before.ideas), describeTurn(plan, before, { branch, index, of: turns.length }));
    return sessions(own, plan, plan.cycle, { ...before, best: from }, { lap, more });
  });
  // A session that fails is reported in its turn, and not as a rejection that nobody awaited.
  for (const session of working) session.catch(() => {});

  let state = before;
  let [isStuck, isFlat] = [true, true];
  for (const [index, turn] of turns.entries()) {
    const after = await endTurn(plan, state, turn, await (working[index] as Promise<Cycled>), turns.length > 1);
    [isStuck, isFlat] = [isStuck && after.history.stuck > 0, isFlat && after.history.flat > 0];
    state = {
      ...after,
      question: state.question ?? after.question,
      outOfBudget: state.outOfBudget || after.outOfBudget,
    };
  }
  // Towards a stall, a round counts as one lap.
  const [stuck, flat] = [isStuck ? history.stuck + 1 : 0, isFlat ? history.flat + 1 : 0];
  return { ...state, history: { ...state.history, stuck, flat } };
}

async function endTurn(
  plan: Plan,
  before: LoopState,
  turn: Turn,
  work: Cycled,
  hasRivals: boolean,
): Promise<LoopState> {
  const { run, lap, from, branch } = turn;
  const { best } = before;
  const isChanged = work.snapshot.tree !== from.snapshot.tree;
  const joined = isChanged && from.onto !== best.snapshot.commit ? await withBest(run, plan, before, work) : undefined;
  // A branch's steps reach the run's branch as one commit, so that no commit there is worse than the one before.
  const isOnBest = from.snapshot.commit === best.snapshot.commit;
  const offered = joined ?? work.snapshot;
  const snapshot = !isChanged ? best.snapshot : isOnBest ? offered : await run.commit(offered, { onto: best.snapshot });

  const rules = branch || hasRivals ? { ...plan.rules, keep: "better" as const } : plan.rules;
  const place = { parent: from.lap, branch: branch?.number, joined: joined && before.bestLap };
  const { state, ended } = await endLap(run, { ...plan, rules }, plan.cycle, before, { ...work, snapshot }, place);
  const ideas = isChanged
    ? [...state.ideas, describeIdea(plan, lap, place, work, ended)].slice(-IDEAS_KEPT)
    : state.ideas;
  if (ended.better || (!isChanged && !branch)) return { ...state, ideas };

  const isLead =
    ended.outcome === "rolled_back" && !work.outside?.length && isViable(plan, best, ended.position.verdicts);
  const reached = isLead ? { ...ended.position, lap, onto: best.snapshot.commit } : undefined;
  const search = withLead(plan, state, reached);
  if (!branch || !before.search?.branches.some(({ number }) => number === branch.number))
    return { ...state, ideas, search };
  const others = search.branches.filter(({ number }) => number !== branch.number);
  const goesOn = isChanged ? branchAfter(plan, state, branch, reached) : undefined;
  return { ...state, ideas, search: { ...search, branches: goesOn ? [...others, goesOn] : others } };
}

/** The best has moved since this work began. Gives the two together, unless the work does better alone. */
async function withBest(run: Run, plan: Plan, state: LoopState, work: Cycled): Promise<Snapshot | undefined> {
  const merged = await run.merge(state.best.snapshot, work.snapshot);
  if (merged.outcome !== "merged") return undefined;
  const merit = async (snapshot: Snapshot): Promise<number> => {
    const verdicts = await judgeAll(run, plan, snapshot);
    return isViable(plan, state.best, verdicts) ? meritOf(plan, state, verdicts) : Number.NEGATIVE_INFINITY;
  };
  const [alone, together] = [await merit(work.snapshot), await merit(merged.snapshot)];
  return together >= alone && together > Number.NEGATIVE_INFINITY ? merged.snapshot : undefined;
}

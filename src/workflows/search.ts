/**
 * The search for a better score. It is greedy while that works: each round tries `parallel` candidates on the best.
 * At a stall it widens into a few branches, which may get worse for some laps. Only a gain on the best is ever kept.
 */
import { type Run, sections } from "../sdk/index.ts";
import type { Cycled } from "./cycle.ts";
import { endLap, sessions } from "./loop/lap.ts";
import type { Branch, LoopState, Plan, Position } from "./loop/plan.ts";
import { branchAfter, isViable, withLead } from "./search/branches.ts";
import { describeIdea, describeIdeas, describeTurn, IDEAS_KEPT } from "./search/ideas.ts";
import { type Gain, type Offer, offerOf } from "./search/offer.ts";

/** One lap of a round: where its session begins, and the branch that it takes a step on, if any. */
interface Turn {
  lap: number;
  /** Laps that run side by side each have a scope of their own. */
  run: Run;
  from: Position;
  branch?: Branch;
  hasRivals: boolean;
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
      hasRivals: starts.length > 1,
    }),
  );
  const working = turns.map(({ run: own, lap, from, branch }, index) => {
    const more = sections(describeIdeas(before.ideas), describeTurn(plan, before, { branch, index, of: turns.length }));
    return sessions(own, plan, plan.cycle, { ...before, best: from }, { lap, more });
  });
  // A session that fails is reported in its turn, and not as a rejection that nobody awaited.
  for (const session of working) session.catch(() => {});

  let state = before;
  let gains: Gain[] = [];
  let [isStuck, isFlat] = [true, true];
  for (const [index, turn] of turns.entries()) {
    const work = await (working[index] as Promise<Cycled>);
    const offer = await offerOf(turn.run, plan, state, { from: turn.from, work: work.snapshot, gains });
    const after = await endTurn(plan, state, turn, offer, work);
    if (after.bestLap === turn.lap)
      gains = [...gains.filter(({ lap }) => offer.joined?.includes(lap)), { lap: turn.lap, snapshot: work.snapshot }];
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

async function endTurn(plan: Plan, before: LoopState, turn: Turn, offer: Offer, work: Cycled): Promise<LoopState> {
  const { run, lap, from, branch, hasRivals } = turn;
  const { best } = before;
  const isChanged = work.snapshot.tree !== from.snapshot.tree;
  const rules = branch || hasRivals ? { ...plan.rules, keep: "better" as const } : plan.rules;
  const place = { parent: from.lap, branch: branch?.number, joined: offer.joined, replaces: offer.replaces };
  const offered = { ...work, snapshot: offer.snapshot };
  const { state: judged, ended } = await endLap(run, { ...plan, rules }, plan.cycle, before, offered, place);
  const ideas = isChanged ? [...judged.ideas, describeIdea(plan, lap, place, work, ended)] : judged.ideas;
  const state = { ...judged, ideas: ideas.slice(-IDEAS_KEPT) };
  if (ended.better || (!isChanged && !branch)) return state;

  const { outcome, position } = ended;
  const isLead = outcome === "rolled_back" && !work.outside?.length && isViable(plan, best, position.verdicts);
  const reached = isLead ? { ...position, lap, onto: best.snapshot.commit } : undefined;
  const search = withLead(plan, state, reached);
  // A gain earlier in the round has closed every branch.
  if (!branch || !search.branches.some(({ number }) => number === branch.number)) return { ...state, search };
  const others = search.branches.filter(({ number }) => number !== branch.number);
  const goesOn = isChanged ? branchAfter(plan, state, branch, reached) : undefined;
  return { ...state, search: { ...search, branches: goesOn ? [...others, goesOn] : others } };
}

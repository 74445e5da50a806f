/** What a search remembers between gains: the attempts worth going back to, and the branches that are open. */
import {
  type Check,
  type Limits,
  limitOf,
  pairsOf,
  ratchet,
  type Verdict,
  type VerdictSummary,
} from "../../sdk/index.ts";
import type { Branch, LoopState, Plan, Position, Search } from "../loop/plan.ts";

const BRANCHES = 3;
/** The laps that a branch gets. One that sets the branch's own record is not counted. */
const BRANCH_LAPS = 3;
const LEADS_KEPT = 8;

/** The scores that the loop is trying to improve now: those that are pursued, and those that miss their target. */
export function soughtIn({ scores, pursued }: Plan, { verdicts }: LoopState["best"]): Check[] {
  return scores.filter((check) => {
    const { score, status } = verdicts.find((verdict) => verdict.check === check.name) ?? {};
    return score !== undefined && (pursued.includes(check) || status === "fail");
  });
}

/** Whether work can be built on: it has every sought score, and is worse than the best in nothing else. */
export function isViable(plan: Plan, best: LoopState["best"], verdicts: Verdict[]): boolean {
  const sought = soughtIn(plan, best);
  const pairs = pairsOf(plan.checks, best.verdicts, verdicts);
  const others = pairs.filter(({ check }) => !sought.includes(check));
  return (
    pairs.every(({ check, after }) => !sought.includes(check) || (after.score !== undefined && !after.lost)) &&
    ratchet(others, {}, { reversed: plan.rules.reversed }).outcome === "kept"
  );
}

/** Higher is more promising. Each sought score counts in proportion to the best's. */
export function meritOf(plan: Plan, { best }: LoopState, verdicts: VerdictSummary[]): number {
  const scoreIn = (all: VerdictSummary[], name: string): number => all.find(({ check }) => check === name)?.score ?? 0;
  return soughtIn(plan, best).reduce((sum, { name, score }) => {
    const share = scoreIn(verdicts, name) / (Math.abs(scoreIn(best.verdicts, name)) || 1);
    return score === "lower" ? sum - share : sum + share;
  }, 0);
}

/** The search after an attempt that gained nothing. `reached` is that attempt, if it can be built on. */
export function withLead(plan: Plan, state: LoopState, reached: Position | undefined): Search {
  const { leads, ...search } = state.search ?? { leads: [], branches: [], widenings: 0 };
  if (!reached || leads.some(({ snapshot }) => snapshot.tree === reached.snapshot.tree)) return { ...search, leads };
  const merit = ({ measured, verdicts }: Position): number => meritOf(plan, state, measured ?? verdicts);
  return { ...search, leads: [...leads, reached].sort((a, b) => merit(b) - merit(a)).slice(0, LEADS_KEPT) };
}

/** A branch after one more lap, unless that was its last. A lap that cannot be built on leaves it where it was. */
export function branchAfter(plan: Plan, state: LoopState, branch: Branch, reached?: Position): Branch | undefined {
  const merit = reached && meritOf(plan, state, reached.measured ?? reached.verdicts);
  const isRecord = merit !== undefined && merit > branch.record;
  const lapsLeft = branch.lapsLeft - (isRecord ? 0 : 1);
  if (lapsLeft === 0) return undefined;
  return { ...branch, tip: reached ?? branch.tip, lapsLeft, record: isRecord ? merit : branch.record };
}

/**
 * The search with branches opened from the most promising attempts, and one from the best. It is undefined where widening
 * has stopped paying, and where the agent has changed nothing since the last gain.
 */
export function widened(plan: Plan, state: LoopState, limits: Limits): Search | undefined {
  const { search, best, bestLap } = state;
  if (!search || search.widenings >= limitOf(limits, "widenings") || soughtIn(plan, best).length === 0)
    return undefined;
  const taken = Math.max(BRANCHES, plan.parallel) - 1;
  const tips: Position[] = [...search.leads.slice(0, taken), { ...best, lap: bestLap, onto: best.snapshot.commit }];
  const branches = tips.map((tip, index) => {
    const record = meritOf(plan, state, tip.measured ?? tip.verdicts);
    return { number: index + 1, tip, lapsLeft: BRANCH_LAPS, record };
  });
  return { leads: search.leads.slice(taken), branches, widenings: search.widenings + 1 };
}

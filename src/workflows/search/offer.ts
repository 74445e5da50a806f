/** What a lap of a search offers the ratchet: its own work, or that together with what its round has gained so far. */
import type { Run, Snapshot } from "../../sdk/index.ts";
import { judgeAll } from "../loop/lap.ts";
import type { LoopState, Plan, Position } from "../loop/plan.ts";
import { isViable, meritOf } from "./branches.ts";

/** A lap of this round that is part of the best, and its own work. */
export interface Gain {
  lap: number;
  snapshot: Snapshot;
}

export interface Offer {
  snapshot: Snapshot;
  /** The round's gains that it includes, and those that it leaves out. */
  joined?: number[];
  replaces?: number[];
}

interface Candidate {
  from: Position;
  work: Snapshot;
  gains: Gain[];
}

/** The offer is one commit on the best, so a branch's worse steps never reach the run's own branch. */
export async function offerOf(run: Run, plan: Plan, state: LoopState, candidate: Candidate): Promise<Offer> {
  const [{ from, work, gains }, best] = [candidate, state.best.snapshot];
  if (work.tree === from.snapshot.tree) return { snapshot: best };
  if (from.snapshot.commit === best.commit) return { snapshot: work };
  const chosen = from.onto === best.commit ? { snapshot: work, laps: [] } : await bestOf(run, plan, state, candidate);
  const others = gains.map(({ lap }) => lap).filter((lap) => !chosen.laps.includes(lap));
  return {
    snapshot: await run.commit(chosen.snapshot, { onto: best }),
    joined: chosen.laps.length > 0 ? chosen.laps : undefined,
    replaces: others.length > 0 ? others : undefined,
  };
}

/** The work with every gain that it merges with, unless it is shown to do better alone. */
async function bestOf(
  run: Run,
  plan: Plan,
  state: LoopState,
  { work, gains }: Candidate,
): Promise<{ snapshot: Snapshot; laps: number[] }> {
  const alone = { snapshot: work, laps: [] as number[] };
  const whole = await run.merge(state.best.snapshot, work);
  let together = whole.outcome === "merged" ? { snapshot: whole.snapshot, laps: gains.map(({ lap }) => lap) } : alone;
  for (const gain of whole.outcome === "merged" ? [] : gains) {
    const merged = await run.merge(gain.snapshot, together.snapshot);
    if (merged.outcome === "merged") together = { snapshot: merged.snapshot, laps: [...together.laps, gain.lap] };
  }
  if (together.snapshot.tree === work.tree) return together;

  const [own, joint] = [await judgeAll(run, plan, work), await judgeAll(run, plan, together.snapshot)];
  if (!isViable(plan, state.best, joint)) return alone;
  if (!isViable(plan, state.best, own) || meritOf(plan, state, own) <= meritOf(plan, state, joint)) return together;
  // One lucky run is no reason to drop a gain, so the ratchet measures the two.
  const { outcome } = await run.keep(work, { ...plan.rules, over: together.snapshot, keep: "better" });
  return outcome === "kept" ? alone : together;
}

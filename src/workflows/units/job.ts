import { type Check, LONGEST_UNPROVED_REASON, listed, oneLine, type Snapshot, uniqueBy } from "../../sdk/index.ts";
import { attempts } from "./attempts.ts";
import type { Accepted, Board } from "./board.ts";
import type { Job } from "./jobs.ts";
import type { Obstacle } from "./preconditions.ts";
import type { MergeQueue } from "./queue.ts";
import { needsTests, type Planned } from "./unit.ts";
import type { Workers } from "./workers.ts";

export interface JobContext {
  board: Board;
  workers: Workers;
  queue: MergeQueue;
}

/** The unit that stopped its job. */
export type Stuck = Obstacle & { unit: Planned };

const FREE_CONFLICTS = 3;

/** Takes a job that has a worker from its first attempt to its landing. Only its last unit is ever sent back. */
export async function runJob(jobContext: JobContext, job: Job): Promise<Stuck | undefined> {
  const { board, workers, queue } = jobContext;
  const last = job.units.at(-1) as Planned;
  const done = new Map<Planned, Accepted & { from: Snapshot }>();
  let base = board.state.tip;
  let from: Snapshot | undefined;

  for (;;) {
    let [untouched, frozen] = [base, base];
    for (const unit of job.units.filter(({ id }) => board.statusOfUnit(id).state !== "done")) {
      const details = board.detailsOf(unit.id);
      const result =
        (await replayAcceptedWork(board, unit, untouched)) ??
        (await attempts(board, {
          ...{ unit, base, untouched, frozen },
          from: (unit === last && !unit.run && from) || untouched,
          own: unit === last ? ownChecks(board, job) : unit.checks,
          midGroup: unit !== last,
          mustProve: unit === last && job.units.some(needsTests),
          away: (wait) => whileAway(jobContext, job, wait),
        }));
      if ("state" in result) return { ...result, unit };
      done.set(unit, { ...result, from: untouched });
      if (unit !== last) details.accepted = result;
      untouched = result.snapshot;
      if (unit.red) frozen = untouched;
    }

    board.detailsOf(last.id).landedRed = last.red;
    const parts = [...done].map(([unit, work]) => ({ unit, from: work.from, to: work.snapshot }));
    const landing = queue.land(job, parts, untouched, last.red ? [] : ownChecks(board, job));
    workers.stepAside(job);
    const landed = await landing;
    if (landed.outcome === "landed") {
      for (const { id } of job.units) board.detailsOf(id).accepted = undefined;
      const marks = [...done].map(([{ id }, { proof, provisional, unproved, from, snapshot }]) =>
        board.mark(id, {
          ...{ state: "done", proof, change: { from, to: snapshot } },
          provisional: provisional || landed.provisional,
          unproved:
            unproved === undefined
              ? undefined
              : { reason: oneLine(unproved, LONGEST_UNPROVED_REASON), before: landed.on.commit },
        }),
      );
      await Promise.all(marks);
      return undefined;
    }

    if (landed.outcome === "conflict") await sendBackForConflict(board, last, landed.paths, base, untouched);
    else {
      board.correct(last.id, {
        reason: `Attempt ${board.statusOfUnit(last.id).attempts}: ${landed.reason}.`,
        evidence: landed.evidence,
      });
      await board.mark(last.id, { state: "pending", why: landed.reason, evidence: landed.step });
    }
    await backToWork(jobContext, job);
    [base, from] = landed.outcome === "red" ? [landed.base, landed.merged] : [board.state.tip, undefined];
  }
}

/** Replays a unit's accepted work on a newer tree, if it has such work and that merges cleanly. */
async function replayAcceptedWork(board: Board, { id }: Planned, onto: Snapshot): Promise<Accepted | undefined> {
  const details = board.detailsOf(id);
  const { replay } = details;
  details.replay = undefined;
  const accepted = replay ? { snapshot: replay.to, proof: replay.proof } : details.accepted;
  if (!accepted) return undefined;
  const merged = await board.run.scope(id).merge(onto, accepted.snapshot, { base: replay?.from });
  if (merged.outcome === "merged") {
    if (replay) details.base = onto;
    return { ...accepted, snapshot: merged.snapshot };
  }
  details.accepted = undefined;
  details.attemptsBeforeReset = board.statusOfUnit(id).attempts;
  return undefined;
}

/** At its end, a group answers for the checks of all its units, the red ones included. */
function ownChecks(board: Board, { units }: Job): Check[] {
  const all = units.flatMap(({ id, checks }) => [...checks, ...(board.detailsOf(id).alsoChecks ?? [])]);
  return uniqueBy(all, ({ name }) => name);
}

function sendBackForConflict(
  board: Board,
  { id }: Planned,
  paths: string[],
  base: Snapshot,
  work: Snapshot,
): Promise<void> {
  const details = board.detailsOf(id);
  details.conflicts = (details.conflicts ?? 0) + 1;
  const why = `it conflicts in ${listed(paths)} with work that landed meanwhile`;
  const earlier = `git diff ${base.commit.slice(0, 12)} ${work.commit.slice(0, 12)}`;
  board.correct(id, { reason: `Your work passed, but ${why}. Make it again on this tree; \`${earlier}\` shows it.` });
  return board.mark(id, {
    state: "pending",
    why,
    attempts: board.statusOfUnit(id).attempts - Number(details.conflicts <= FREE_CONFLICTS),
  });
}

async function whileAway<Result>(jobContext: JobContext, job: Job, task: () => Promise<Result>): Promise<Result> {
  jobContext.workers.release(job);
  const result = await task();
  await backToWork(jobContext, job);
  return result;
}

function backToWork({ workers }: JobContext, job: Job): Promise<void> {
  const granted = workers.queue(job, true);
  workers.dispatch();
  return granted;
}

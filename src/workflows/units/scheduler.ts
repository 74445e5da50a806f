import type { Board } from "./board.ts";
import { type JobContext, runJob, type Stuck } from "./job.ts";
import { type Job, jobsOf, withDependents } from "./jobs.ts";
import { learn } from "./learner.ts";
import { awaitPreconditions, hasPreconditions } from "./preconditions.ts";
import { MergeQueue } from "./queue.ts";
import { splitAgain } from "./splitter.ts";
import { Workers } from "./workers.ts";

/** How many jobs finish between checkpoints. A checkpoint holds the whole plan, so a large plan takes fewer. */
const LEAST_PER_SWEEP = 200;
const MOST_SWEEPS = 4;

/** Runs jobs, each as soon as its needs have landed, until none can go on or it is time for a checkpoint. */
export class Scheduler {
  readonly #jobContext: JobContext;
  readonly #board: Board;
  readonly #active = new Set<Job>();
  /** By the last unit's id, which outlasts a new plan. */
  readonly #begun = new Set<string>();
  #jobs = new Map<string, Job>();
  readonly #over: Promise<void>;
  #end = (): void => {};
  #fail = (_error: unknown): void => {};
  #settled = 0;

  constructor(board: Board) {
    this.#board = board;
    this.#over = new Promise((resolve, reject) => {
      [this.#end, this.#fail] = [resolve, reject];
    });
    const workers = new Workers(board.plan.parallel, board.plan.inOrder);
    this.#jobContext = { board, workers, queue: new MergeQueue(board, this.#fail) };
  }

  /** False if it stopped only to let a new epoch begin. */
  async run(): Promise<boolean> {
    this.#replan();
    await this.#over;
    return !this.#jobContext.workers.draining;
  }

  /** Links the units as they now are, and begins every job that can. */
  #replan(): void {
    const jobs = jobsOf([...this.#board.units.values()], this.#board.plan.inOrder);
    this.#jobs = new Map(jobs.map((job) => [nameOf(job), job]));
    this.#offer(jobs);
  }

  #offer(jobs: Job[]): void {
    const { workers } = this.#jobContext;
    const stateOf = (job: Job): string => this.#board.statusOfUnit(nameOf(job)).state;
    const open = (job: Job): boolean =>
      !this.#begun.has(nameOf(job)) && !["done", "failed", "blocked"].includes(stateOf(job));
    for (const job of workers.draining ? [] : jobs) {
      if (open(job) && job.needs.every((need) => stateOf(need) === "done")) this.#begin(job);
    }
    workers.dispatch();
    if (this.#active.size === (workers.draining ? workers.unstarted : 0)) this.#end();
  }

  #begin(job: Job): void {
    this.#active.add(job);
    this.#begun.add(nameOf(job));
    this.#work(job).catch(this.#fail);
  }

  async #work(job: Job): Promise<void> {
    const { board, workers } = this.#jobContext;
    const gated = job.units.filter((unit) => hasPreconditions(board, unit));
    let stuck: Stuck | undefined;
    for (const unit of gated) {
      const obstacle = stuck ? undefined : await awaitPreconditions(board, unit);
      if (obstacle) stuck = { ...obstacle, unit };
      else if (board.statusOfUnit(unit.id).state === "waiting") await board.mark(unit.id, { state: "pending" });
    }
    if (!stuck) {
      const granted = workers.queue(job, false);
      if (gated.length > 0) this.#offer([]);
      await granted;
      stuck = await runJob(this.#jobContext, job);
    }

    const replanned = stuck?.state === "failed" && (await splitAgain(board, job, stuck));
    if (stuck && !replanned) await this.#block(job, stuck);
    if (!stuck) await learn(board, job);
    const retried = await retryAfterResume(board, false);
    this.#finish(job, replanned || retried);
  }

  #finish(job: Job, replan: boolean): void {
    const { board, workers } = this.#jobContext;
    this.#active.delete(job);
    this.#begun.delete(nameOf(job));
    const due = ++this.#settled >= Math.max(LEAST_PER_SWEEP, board.units.size / MOST_SWEEPS);
    // A checkpoint waits for all running jobs, so it is put off while a unit waits for a person or a probe.
    workers.draining =
      due &&
      ![...this.#active].some((other) => other.units.some(({ id }) => board.statusOfUnit(id).state === "waiting"));
    if (due && !workers.draining) this.#settled = 0;
    // Its dependents get in line before its worker is free, so that they are ranked with the rest.
    if (replan || (due && !workers.draining)) this.#replan();
    else this.#offer(this.#jobs.get(nameOf(job))?.dependents ?? []);
    workers.release(job);
  }

  /** One stuck unit stops only the units that depend on it, and each of those names every root cause. */
  async #block(job: Job, { unit, state, why, at }: Stuck): Promise<void> {
    const board = this.#board;
    board.detailsOf(unit.id).stuckAt = board.run.resumes;
    const behind = withDependents([this.#jobs.get(nameOf(job)) ?? job]);
    const others = behind.filter(({ id }) => id !== unit.id && board.statusOfUnit(id).state !== "done");
    await Promise.all([
      board.mark(unit.id, { state, why, at, blockedBy: state === "blocked" ? [unit.id] : undefined }),
      ...others.map(({ id }) =>
        board.mark(id, { state: "blocked", blockedBy: [...(board.statusOfUnit(id).blockedBy ?? []), unit.id].sort() }),
      ),
    ]);
  }
}

function nameOf({ units }: Job): string {
  return units.at(-1)?.id ?? "";
}

/**
 * A resume probes again and retries what was blocked or had failed. A declined question is put again
 * only if the run had stopped for it, and not each time that another question's answer resumes the run.
 */
export async function retryAfterResume(board: Board, evenDeclined: boolean): Promise<boolean> {
  const { state, run } = board;
  if (state.resumes === run.resumes) return false;
  state.resumes = run.resumes;
  const stays = (id: string): boolean =>
    board.detailsOf(id).stuckAt === run.resumes || (!evenDeclined && board.detailsOf(id).declined === true);
  const stuck = board.having("failed", "blocked");
  const staying = new Set(stuck.filter(stays));
  const marks = stuck.flatMap((id) => {
    const { blockedBy = [id] } = board.statusOfUnit(id);
    const left = blockedBy.filter((root) => staying.has(root));
    if (left.length === blockedBy.length) return [];
    return left.length > 0 ? board.mark(id, { state: "blocked", blockedBy: left }) : board.afresh(id);
  });
  await Promise.all(marks);
  return marks.length > 0;
}

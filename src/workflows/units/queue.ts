import {
  type Check,
  checkInOrder,
  describeCondition,
  losesUnexplained,
  type Run,
  type Snapshot,
  uniqueBy,
  type Verdict,
} from "../../sdk/index.ts";
import { HOW_TO_ASK, RESTORE_OR_KEEP } from "../judge-work.ts";
import { meetsAbort, stopForAbort } from "../stops.ts";
import type { Board, Correction } from "./board.ts";
import type { Job } from "./jobs.ts";
import { type Planned, titleOf } from "./unit.ts";

export type Landing =
  /** `on` is the landed work before it. */
  | { outcome: "landed"; on: Snapshot; provisional?: boolean }
  | { outcome: "conflict"; paths: string[] }
  /** The job passed alone, and fails beside the landed work. `merged` is its work on `base`, the new landed work. */
  | ({ outcome: "red"; base: Snapshot; merged: Snapshot } & Correction);

/** One unit's change, which becomes one commit. */
export interface Part {
  unit: Planned;
  from: Snapshot;
  to: Snapshot;
}

interface QueuedJob {
  job: Job;
  parts: Part[];
  snapshot: Snapshot;
  /** What has to pass on the merged tree. */
  own: Check[];
  settle(landing: Landing): void;
}

type Kept = { provisional?: boolean };

/** Up to this many, every landed unit's checks run at each landing. Past it, those of the units that the batch needs. */
export const FEW_CHECKS = 12;

/** Lands finished jobs. All that are waiting are merged and judged together, and a batch that fails is halved. */
export class MergeQueue {
  readonly #board: Board;
  readonly #run: Run;
  readonly #waiting: QueuedJob[] = [];
  readonly #landedChecks: Check[];
  readonly #onError: (error: unknown) => void;
  #busy = false;

  constructor(board: Board, onError: (error: unknown) => void) {
    this.#board = board;
    this.#run = board.run.scope("queue");
    this.#onError = onError;
    this.#landedChecks = board.having("done").flatMap((id) => lastingChecks(board, id));
  }

  land(job: Job, parts: Part[], snapshot: Snapshot, own: Check[]): Promise<Landing> {
    return new Promise((settle) => {
      this.#waiting.push({ job, parts, snapshot, own, settle });
      if (!this.#busy) this.#drain().catch(this.#onError);
    });
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#waiting.length > 0) await this.#try(this.#waiting.splice(0));
    this.#busy = false;
  }

  async #try(batch: QueuedJob[]): Promise<void> {
    const { state } = this.#board;
    const base = state.tip;
    const merged: { entry: QueuedJob; on: Snapshot; joined: Snapshot; snapshot: Snapshot }[] = [];
    const conflicted: QueuedJob[] = [];
    for (const entry of batch) {
      const on = merged.at(-1)?.snapshot ?? base;
      const result = await this.#run.merge(on, entry.snapshot);
      if (result.outcome === "merged")
        merged.push({ entry, on, joined: result.snapshot, snapshot: await this.#commit(entry, on, result.snapshot) });
      else if (merged.length === 0) entry.settle(result);
      // The job that it conflicts with may still fail, so this one is tried again afterwards.
      else conflicted.push(entry);
    }
    const [entries, last] = [merged.map(({ entry }) => entry), merged.at(-1)];
    const result: Kept | Correction = last ? await this.#keep(entries, last.snapshot) : {};

    if (!last || !("reason" in result)) {
      const provisional = entries.length === 1 && !("reason" in result) ? result.provisional : undefined;
      for (const { entry, on, snapshot } of merged) {
        state.landings.push({ ids: entry.job.units.map(({ id }) => id), snapshot });
        this.#landedChecks.push(...entry.job.units.flatMap(({ id }) => lastingChecks(this.#board, id)));
        entry.settle({ outcome: "landed", on, provisional });
      }
    } else if (entries.length === 1) last.entry.settle({ outcome: "red", base, merged: last.joined, ...result });
    else {
      const half = Math.ceil(entries.length / 2);
      await this.#try(entries.slice(0, half));
      await this.#try(entries.slice(half));
    }
    if (conflicted.length > 0) await this.#try(conflicted);
  }

  /** One commit for each unit, with its tick. `joined` is all of the job's work, merged with `on`. */
  async #commit({ parts, snapshot: whole }: QueuedJob, on: Snapshot, joined: Snapshot): Promise<Snapshot> {
    const [run, { taskFile }] = [this.#run, this.#board.plan];
    let tip = on;
    for (const [index, { unit, from, to }] of parts.entries()) {
      const merged =
        to.commit === whole.commit ? ({ outcome: "merged", snapshot: joined } as const) : await run.merge(on, to);
      // A change that fits only with the rest of its group goes into the next unit's commit.
      if (merged.outcome !== "merged") continue;
      const ids = parts.slice(0, index + 1).map((part) => part.unit.id);
      const files = taskFile ? await run.tick(merged.snapshot, taskFile, ids) : merged.snapshot;
      const subject = unit.run ? `Run ${unit.id}: ${titleOf(unit)}` : titleOf(unit);
      const byUser = taskFile !== undefined && this.#board.plan.splitter === undefined;
      tip = await run.commit(files, { onto: tip, subject, byUser, work: { from, to } });
    }
    return tip;
  }

  /** Judges a merged tree, cheapest first, and makes it the tip unless something fails. */
  async #keep(entries: QueuedJob[], snapshot: Snapshot): Promise<Kept | Correction> {
    const { plan, state } = this.#board;
    const run = this.#run;
    const ids = entries.flatMap(({ job }) => job.units.map(({ id }) => id));

    const own = uniqueBy([...entries.flatMap((entry) => entry.own), ...this.#watched(entries)], ({ name }) => name);
    const unmet = (
      await checkInOrder(own, snapshot, (check) => this.#board.check(run, check, snapshot, { best: snapshot }))
    ).find(({ status }) => status !== "pass");
    if (unmet)
      return {
        reason: `merged with the work that had landed, ${unmet.check} did not pass: ${unmet.reason}`,
        evidence: unmet.evidence,
        step: unmet.id,
      };

    const verdicts = await checkInOrder(plan.checks, snapshot, (check) => run.check(check, snapshot));
    if (meetsAbort(plan, verdicts)) {
      if (entries.length === 1) await stopForAbort(this.#board.run, plan, `${ids[0]}/merge`);
      return {
        reason: `merged with the work that had landed, it met the abort condition: ${describeCondition(plan.abort ?? "")}`,
      };
    }
    const { outcome, why, provisional } = await run.keep(snapshot, { reversed: plan.reversed, freeze: true });
    if (outcome === "rolled_back") {
      const testedFirst = entries.some(({ job }) => job.units.some(({ red, proof }) => red || proof === "tests-first"));
      const advice = testedFirst ? RESTORE_OR_KEEP : HOW_TO_ASK.replace(/\.$/, "");
      const how = verdicts.some(losesUnexplained) ? `. ${advice}` : "";
      const { evidence, id: step } = worstOf(verdicts) ?? {};
      return { reason: `merged with the work that had landed, ${why}${how}`, evidence, step };
    }
    if (outcome === "kept") state.tip = snapshot;
    return { provisional };
  }

  #watched(entries: QueuedJob[]): Check[] {
    if (this.#landedChecks.length <= FEW_CHECKS) return this.#landedChecks;
    const needed = entries.flatMap(({ job }) => job.needs.slice(0, FEW_CHECKS).flatMap(({ units }) => units));
    return needed
      .filter(({ id }) => this.#board.statusOfUnit(id).state === "done")
      .flatMap(({ id }) => lastingChecks(this.#board, id));
  }
}

/** A landed unit's checks, which have to go on passing. Those of a red unit that landed alone never did. */
export function lastingChecks(board: Board, id: string): Check[] {
  const unit = board.units.get(id);
  return unit && !board.detailsOf(id).landedRed ? unit.checks : [];
}

function worstOf(verdicts: Verdict[]): Verdict | undefined {
  return verdicts.find(({ broke }) => broke?.count) ?? verdicts.find(({ status }) => status !== "pass");
}

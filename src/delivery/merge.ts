import { mergeTrees } from "../git/merge-trees.ts";
import { withheldIn } from "../git/origin.ts";
import type { Capture, Identity, Repository } from "../git/repository.ts";
import { withFullDisk } from "../sandbox/full-disk.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import { inert, oneLine } from "../sdk/words.ts";
import type { Step } from "../workspace/step.ts";
import { hooksOf } from "./hooks.ts";
import { type Conflict, type MergePlan, planMerge } from "./plan-merge.ts";
import { describeSigningFailure, SigningFailed } from "./result-commits.ts";
import { Merger, MergeUndone } from "./whole-merge.ts";

export type Worse = { outcome: "worse"; why: string; evidence: string };
/** What `pawl merge --without` has taken of a run, as a ref in the run's store. */
export const SHIPPED = "refs/pawl/shipped";
export type MergeOutcome =
  /** `hooks` are the user's, which would have run for commits of their own. */
  | { outcome: "merged"; judged: boolean; uncommitted: string[]; hooks: string[] }
  | { outcome: "nothing" }
  | ({ outcome: "failed" } & Problem)
  | Conflict
  | Worse;

/** Says why the result, merged with the user's files, is worse than the result alone. */
type JudgeMerged = (merged: Snapshot) => Promise<Worse | undefined>;

const TRY_AGAIN = "Try again once that is put right.";

/** The user's files may change while a merged tree is judged, so it may have to be judged again. */
const MOST_JUDGINGS = 3;

/** Brings a snapshot into the user's files and current branch. Unless the outcome is `merged`, nothing has changed. */
export async function mergeIntoCheckout(
  step: Step,
  repository: Repository,
  snapshot: Snapshot,
  judge: JudgeMerged,
  onJudging = (): void => {},
): Promise<MergeOutcome> {
  const merger = await Merger.of(repository, step.runContext.places.project);
  const identity = await repository.identity();
  const attempt = async (source: Repository): Promise<MergeOutcome> => {
    const judged: string[] = [];
    for (;;) {
      const disk = await source.capture(identity, withheldIn(step.runContext.started.origin));
      const { base, taking } = await plan(step, repository, identity, disk, snapshot);
      if (taking.outcome !== "ready") return taking;
      if (!taking.moved || judged.at(-1) === disk.tree) {
        await merger.apply(await taking.merge());
        const hooks = await hooksOf(repository, "commit");
        return { outcome: "merged", judged: taking.moved, uncommitted: taking.uncommitted, hooks };
      }
      if (judged.push(disk.tree) > MOST_JUDGINGS)
        return { outcome: "failed", problem: "your files kept changing while the merge was judged", fix: TRY_AGAIN };
      onJudging();
      const refusal = await judgeMerged(step, disk, { base, result: snapshot }, judge);
      if (refusal) return refusal;
    }
  };
  return merger
    .inTurn(() => repository.inQuarantine(attempt), step.signal)
    .catch((error: unknown) => {
      if (error instanceof SigningFailed) return { outcome: "failed", ...describeSigningFailure(error) };
      if (error instanceof MergeUndone)
        return {
          outcome: "failed",
          problem: withFullDisk(oneLine(error.message, 500), [repository.root]),
          fix: TRY_AGAIN,
        };
      throw error;
    });
}

/** `base` is the snapshot that the merge starts from. */
async function plan(
  step: Step,
  repository: Repository,
  identity: Identity,
  disk: Capture,
  snapshot: Snapshot,
): Promise<{ base: string; taking: MergePlan }> {
  const { delivery, started, store } = step.runContext;
  const { origin, settings, run } = started;
  const commit = await delivery.send(snapshot.commit);
  const goal = step.runContext.hide(settings.goal);
  const message = `Merge pawl/${run}${goal ? `: ${oneLine(inert(goal), 60)}` : ""}`;
  const between = (from: string, to: string): Promise<MergePlan> =>
    planMerge(repository, identity, disk, { base: from, commit: to, message });
  const whole = { base: origin.base.commit, taking: await between(origin.base.delivered, commit) };
  if (whole.taking.outcome !== "conflict" || snapshot.commit !== step.ledger().standing.snapshot.commit) return whole;

  // The rest of a run may touch lines beside those of a part that was shipped earlier. That is no conflict of the user's.
  const shipped = await store.git.maybe(["rev-parse", "--verify", "--quiet", SHIPPED]);
  const part = shipped && (await delivery.send(shipped));
  if (!part || (await between(origin.base.delivered, part)).outcome !== "nothing") return whole;
  return { base: shipped, taking: await between(part, commit) };
}

async function judgeMerged(
  step: Step,
  disk: Capture,
  { base, result }: { base: string; result: Snapshot },
  judge: JudgeMerged,
): Promise<MergeOutcome | undefined> {
  const { store } = step.runContext;
  const theirs = await store.import(disk);
  const { tree, conflicts } = await mergeTrees(store.git, base, theirs.tree, result.tree);
  if (conflicts.length > 0) return { outcome: "conflict", paths: conflicts };
  return judge(await store.commit(tree, [result.commit], "Merge with the user's files"));
}

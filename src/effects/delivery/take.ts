import { trustingVerdictOn } from "../../judge/verdict.ts";
import type { Problem } from "../../sandbox/sandbox.ts";
import type { Check, Snapshot, Verdict } from "../../workflow/nouns.ts";
import { pairsOf, ratchet } from "../../workflow/ratchet.ts";
import { judge } from "../../workflow/run-checks.ts";
import { inert, oneLine } from "../../workflow/words.ts";
import { hooksOf } from "../../workspace/hooks.ts";
import { mergeTrees } from "../../workspace/merge-trees.ts";
import type { Capture, Identity, Repository } from "../../workspace/repository.ts";
import { describeSigningFailure, SigningFailed } from "../../workspace/result-commits.ts";
import { type Conflict, planTaking, type Taking } from "../../workspace/take.ts";
import { Merger, MergeUndone } from "../../workspace/whole-merge.ts";
import { judging } from "../judging.ts";
import type { Step } from "../step.ts";

export type Worse = { outcome: "worse"; why: string; evidence: string };
/** What `pawl merge --without` has taken of a run, as a ref in the run's store. */
export const SHIPPED = "refs/pawl/shipped";
export type Taken =
  /** `hooks` are the user's, which would have run for commits of their own. */
  | { outcome: "merged"; judged: boolean; uncommitted: string[]; hooks: string[] }
  | { outcome: "nothing" }
  | ({ outcome: "failed" } & Problem)
  | Conflict
  | Worse;

const TRY_AGAIN = "Try again once that is put right.";

/** The user may go on typing while a merged tree is judged. */
const MOST_JUDGINGS = 3;

/** Brings a snapshot into the user's files and current branch. Unless the outcome is `merged`, nothing has changed. */
export async function take(
  step: Step,
  repository: Repository,
  snapshot: Snapshot,
  checks: Check[],
  onJudging = (): void => {},
): Promise<Taken> {
  const merger = await Merger.of(repository, step.site.places.project);
  const identity = await repository.identity();
  const attempt = async (): Promise<Taken> => {
    const judged: string[] = [];
    for (;;) {
      const disk = await repository.capture(identity);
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
      const refusal = await judgeMerged(step, repository, disk, { base, result: snapshot }, checks);
      if (refusal) return refusal;
    }
  };
  return merger.inTurn(attempt, step.signal).catch((error: unknown) => {
    if (error instanceof SigningFailed) return { outcome: "failed", ...describeSigningFailure(error) };
    if (error instanceof MergeUndone)
      return { outcome: "failed", problem: oneLine(error.message, 500), fix: TRY_AGAIN };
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
): Promise<{ base: string; taking: Taking }> {
  const { delivery, started, store } = step.site;
  const { origin, settings, run } = started;
  const commit = await delivery.send(snapshot.commit);
  const message = `Merge pawl/${run}${settings.goal ? `: ${oneLine(inert(settings.goal), 60)}` : ""}`;
  const between = (from: string, to: string): Promise<Taking> =>
    planTaking(repository, identity, disk, { base: from, commit: to, message });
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
  repository: Repository,
  disk: Capture,
  { base, result }: { base: string; result: Snapshot },
  checks: Check[],
): Promise<Taken | undefined> {
  const { store } = step.site;
  const theirs = await store.import(repository, disk);
  const { tree, conflicts } = await mergeTrees(store.git, base, theirs.tree, result.tree);
  if (conflicts.length > 0) return { outcome: "conflict", paths: conflicts };
  return worseThan(step, checks, result, await store.commit(tree, [result.commit], "Merge with the user's files"));
}

/** Compares two trees by what the commands say of them, and no more: a person's own changes are trusted, tests included. */
export async function worseThan(
  step: Step,
  checks: Check[],
  best: Snapshot,
  candidate: Snapshot,
): Promise<Worse | undefined> {
  const commands = checks.filter(({ run, against }) => run !== undefined && !against);
  const context = judging(step);
  const on =
    (snapshot: Snapshot) =>
    (check: Check): Promise<Verdict> =>
      trustingVerdictOn(context, { check, snapshot, best, clean: snapshot !== best });
  const [before, after] = [await judge(commands, best, on(best)), await judge(commands, candidate, on(candidate))];
  const { outcome, why = "" } = ratchet(pairsOf(commands, before, after), {}, { reversed: step.ledger().reversed });
  return outcome === "kept"
    ? undefined
    : { outcome: "worse", why, evidence: after.find(({ status }) => status !== "pass")?.evidence ?? "" };
}

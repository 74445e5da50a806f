import { trustingVerdictOn } from "../../judge/verdict.ts";
import type { Check, Snapshot, Verdict } from "../../workflow/nouns.ts";
import { pairsOf, ratchet } from "../../workflow/ratchet.ts";
import { judge } from "../../workflow/run-checks.ts";
import { inert, oneLine } from "../../workflow/words.ts";
import type { Capture, Repository } from "../../workspace/repository.ts";
import { type Conflict, mergeTrees, planTaking, type Taking } from "../../workspace/take.ts";
import { judging } from "../judging.ts";
import type { Step } from "../step.ts";

export type Worse = { outcome: "worse"; why: string; evidence: string };
/** What `pawl merge --without` has taken of a run, as a ref in the run's store. */
export const SHIPPED = "refs/pawl/shipped";
export type Taken =
  { outcome: "merged"; judged: boolean; uncommitted: string[] } | { outcome: "nothing" } | Conflict | Worse;

/** Brings a snapshot into the user's files and current branch. Unless the outcome is `merged`, nothing has changed. */
export async function take(
  step: Step,
  repository: Repository,
  snapshot: Snapshot,
  checks: Check[],
  onJudging = (): void => {},
): Promise<Taken> {
  const { delivery, started, store } = step.site;
  const { origin, settings, run, start } = started;
  const identity = await repository.identity();
  const [disk, commit] = [await repository.capture(identity), await delivery.send(snapshot.commit, [start.commit])];
  const message = `Merge pawl/${run}${settings.goal ? `: ${oneLine(inert(settings.goal), 60)}` : ""}`;
  const plan = (from: string, to: string): Promise<Taking> =>
    planTaking(repository, identity, disk, { base: from, commit: to, message });
  let [base, taking] = [origin.base.commit, await plan(origin.base.delivered, commit)];
  // The rest of a run may touch lines beside those of a part that was shipped earlier. That is no conflict of the user's.
  const isWhole = snapshot.commit === step.ledger().standing.snapshot.commit;
  const shipped =
    isWhole && taking.outcome === "conflict" && (await store.git.maybe(["rev-parse", "--verify", "--quiet", SHIPPED]));
  if (shipped) {
    const part = await delivery.send(shipped, [start.commit]);
    if ((await plan(origin.base.delivered, part)).outcome === "nothing")
      [base, taking] = [shipped, await plan(part, commit)];
  }
  if (taking.outcome !== "ready") return taking;

  if (taking.moved) {
    onJudging();
    const refusal = await judgeMerged(step, repository, disk, { base, result: snapshot }, checks);
    if (refusal) return refusal;
  }
  await taking.apply();
  return { outcome: "merged", judged: taking.moved, uncommitted: taking.uncommitted };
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

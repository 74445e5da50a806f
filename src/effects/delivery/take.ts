import { trustingVerdictOn } from "../../judge/verdict.ts";
import type { Check, Snapshot, Verdict } from "../../workflow/nouns.ts";
import { pairsOf, ratchet } from "../../workflow/ratchet.ts";
import { judge } from "../../workflow/run-checks.ts";
import { inert, oneLine } from "../../workflow/words.ts";
import type { Capture, Repository } from "../../workspace/repository.ts";
import { mergeTrees, planTaking } from "../../workspace/take.ts";
import { judging } from "../judging.ts";
import type { Step } from "../step.ts";

export type Worse = { outcome: "worse"; why: string; evidence: string };
export type Taken =
  | { outcome: "merged"; judged: boolean; uncommitted: string[] }
  | { outcome: "nothing" }
  | { outcome: "conflict"; paths: string[] }
  | Worse;

/** Brings a snapshot into the user's files and current branch. Unless the outcome is `merged`, nothing has changed. */
export async function take(
  step: Step,
  repository: Repository,
  snapshot: Snapshot,
  checks: Check[],
  onJudging = (): void => {},
): Promise<Taken> {
  const { delivery, started } = step.site;
  const { origin, settings, run, start } = started;
  const identity = await repository.identity();
  const [disk, commit] = [await repository.capture(identity), await delivery.send(snapshot.commit, [start.commit])];
  const message = `Merge pawl/${run}${settings.goal ? `: ${oneLine(inert(settings.goal), 60)}` : ""}`;
  const taking = await planTaking(repository, identity, disk, { base: origin.base.delivered, commit, message });
  if (taking.outcome !== "ready") return taking;

  if (taking.moved) {
    onJudging();
    const refusal = await judgeMerged(step, repository, disk, snapshot, checks);
    if (refusal) return refusal;
  }
  await taking.apply();
  return { outcome: "merged", judged: taking.moved, uncommitted: taking.uncommitted };
}

async function judgeMerged(
  step: Step,
  repository: Repository,
  disk: Capture,
  result: Snapshot,
  checks: Check[],
): Promise<Taken | undefined> {
  const { store, started } = step.site;
  const theirs = await store.import(repository, disk);
  const { tree, conflicts } = await mergeTrees(store.git, started.origin.base.commit, theirs.tree, result.tree);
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

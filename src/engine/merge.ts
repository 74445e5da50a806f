import { changesBetween, rulingOn } from "../effects/rulings/ruling.ts";
import type { Step } from "../effects/step.ts";
import { judge } from "../workflow/judge.ts";
import type { Check, Snapshot, Verdict } from "../workflow/nouns.ts";
import { ratchet } from "../workflow/ratchet.ts";
import { inert, oneLine } from "../workflow/words.ts";
import type { Capture, Repository } from "../workspace/repository.ts";
import { mergeTrees, planTaking } from "../workspace/take.ts";
import { stepAside } from "./aside.ts";
import { siteOf, withLock } from "./drive.ts";
import type { StoredRun } from "./stored-run.ts";

export type MergeOutcome =
  | { outcome: "merged"; judged: boolean; uncommitted: string[] }
  | { outcome: "nothing" }
  | { outcome: "conflict"; paths: string[] }
  | { outcome: "worse"; why: string; evidence: string };

/** Brings a run's best into the user's files and current branch. Unless the outcome is `merged`, nothing has changed. */
export function mergeRun(
  run: StoredRun,
  repository: Repository,
  signal: AbortSignal,
  onJudging: () => void,
): Promise<MergeOutcome> {
  return withLock(run, async () => {
    const { env } = repository;
    const { origin, settings } = run.started;
    const identity = await repository.identity();
    const [disk, commit] = [await repository.capture(identity), await run.result(env)];
    const message = `Merge pawl/${run.name}${settings.goal ? `: ${oneLine(inert(settings.goal), 60)}` : ""}`;
    const taking = await planTaking(repository, identity, disk, { base: origin.base.delivered, commit, message });
    if (taking.outcome !== "ready") return taking;

    if (taking.moved) {
      onJudging();
      const step = stepAside(run, await siteOf(run, run.ledger().settings, env), signal);
      const refusal = await judgeMerged(step, repository, disk);
      if (refusal) return refusal;
    }
    await taking.apply();
    return { outcome: "merged", judged: taking.moved, uncommitted: taking.uncommitted };
  });
}

/** The user's own changes are trusted, tests included: only what the checks say of the merged files counts. */
async function judgeMerged(step: Step, repository: Repository, disk: Capture): Promise<MergeOutcome | undefined> {
  const { store, started } = step.site;
  const { standing, checks, reversed } = step.ledger();
  const best = standing.snapshot;
  const theirs = await store.import(repository, disk);
  const { tree, conflicts } = await mergeTrees(store.git, started.origin.base.commit, theirs.tree, best.tree);
  if (conflicts.length > 0) return { outcome: "conflict", paths: conflicts };
  const merged = await store.commit(tree, [best.commit], "Merge with the user's files");

  const commands = checks.filter(({ run, against }) => run !== undefined && !against);
  const on =
    (snapshot: Snapshot) =>
    async (check: Check): Promise<Verdict> => {
      const [before, ruling] = [
        await rulingOn(step, { check, snapshot: best, best }),
        await rulingOn(step, { check, snapshot, best, clean: snapshot !== best }),
      ];
      return {
        kind: "verdict",
        id: "",
        check: check.name,
        basis: "command",
        ...snapshot,
        ...ruling,
        ...(await changesBetween(step, before, ruling)),
      };
    };
  const [before, after] = [await judge(commands, best, on(best)), await judge(commands, merged, on(merged))];
  const pairs = commands.map((check, index) => ({
    check,
    before: before[index] as Verdict,
    after: after[index] as Verdict,
  }));
  const { outcome, why = "" } = ratchet(pairs, {}, { reversed });
  if (outcome === "kept") return undefined;
  return { outcome: "worse", why, evidence: after.find(({ status }) => status !== "pass")?.evidence ?? "" };
}

import type { StoredRun } from "../engine/stored-run.ts";
import type { Store } from "../git/store.ts";
import type { Ledger } from "../journal/events.ts";
import { type Explanation, type Inherited, MOST_REWRITES } from "../journal/judge-state.ts";
import type { JudgeContext } from "../judge/context.ts";
import { explanationsBetween } from "../judge/explanations.ts";
import { uniqueBy } from "../sdk/lists.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
import type { Proof } from "../sdk/proof.ts";
import { unitsOf } from "./landed.ts";

/**
 * What is waiting for approval, what was approved, and any proof not yet given. `ledger` is the earlier run's as of
 * the snapshot that the new run starts on, and `store` is the new run's.
 */
export async function inheritanceFrom(
  earlier: StoredRun,
  ledger: Ledger,
  store: Store,
  env: NodeJS.ProcessEnv,
  unfinished?: Snapshot,
): Promise<Inherited> {
  const { started, journal } = earlier;
  const { snapshot: best } = ledger.standing;
  const source = earlier.store(env);
  const context = {
    snapshots: source,
    inherited: started.inherited,
    state: () => ledger,
    find: journal.find.bind(journal) as JudgeContext["find"],
  };
  const explanations = await explanationsBetween(context, started.origin.base.commit, (unfinished ?? best).commit);
  const { inherited } = started;
  const rewrites = [...(inherited?.rewrites ?? []), ...(ledger.rewrites ?? [])].slice(-MOST_REWRITES);
  if (isSatisfiedAt(earlier, best)) return { approved: best, unproved: [], explanations, rewrites };

  const approved = ledger.approved ? await source.snapshot(ledger.approved) : inherited?.approved;
  const asked =
    ledger.evidence?.commit === best.commit && !ledger.evidence.interim ? ledger.evidence.unproved : undefined;
  const waiting = asked ?? [...(ledger.rejected ? [] : (inherited?.unproved ?? [])), ...(ledger.unproved ?? [])];
  const proof = proofOfWhole(earlier, ledger);
  // A run that got as far as asking for approval has given its proof, or has said why it cannot.
  const ownGoal = proof === "tests" || proof === "tests-first" ? started.start : undefined;
  const owed = asked
    ? undefined
    : (inherited?.owed ?? (ledger.rejected ? inherited?.owedIfRejected : undefined) ?? ownGoal);
  const owedIfRejected = inherited?.owed ?? inherited?.owedIfRejected ?? ownGoal;
  for (const { commit } of [approved, owed, owedIfRejected, ...explanations.map(({ snapshot }) => snapshot)].filter(
    (one) => one !== undefined,
  ))
    if (!(await store.git.maybe(["rev-parse", "--verify", "--quiet", `${commit}^{commit}`])))
      await store.fetch(source.path, commit, env);
  const unproved = approved?.commit === best.commit ? [] : waiting;
  return {
    approved,
    owed,
    owedIfRejected,
    unproved,
    explanations,
    rewrites,
    checks: checksOfLosses(earlier, ledger, explanations),
  };
}

/** A test is lost on a run's branch only with an explanation. A hidden check's files stay with its own run. */
function checksOfLosses(earlier: StoredRun, ledger: Ledger, explanations: Explanation[]): Check[] | undefined {
  if (explanations.length === 0) return undefined;
  const ofUnits = unitsOf(earlier).landed.flatMap(({ checks }) => checks);
  const all = [...(earlier.started.inherited?.checks ?? []), ...ledger.checks, ...ofUnits];
  const visible = all.filter(({ run, hidden }) => run && !hidden);
  return uniqueBy(visible, ({ run }) => run);
}

/** The proof for a run that takes up the same goal again. If the earlier run kept nothing, the default applies. */
export function proofToGoOnWith(earlier: StoredRun): Proof | undefined {
  const ledger = earlier.ledger();
  const { snapshot: best } = ledger.standing;
  if (isSatisfiedAt(earlier, best) || best.commit === earlier.started.origin.base.commit) return undefined;
  // What tests have yet to show is inherited, and measured from where that goal began.
  return ledger.proof === "none" && best.commit === earlier.started.start.commit ? "none" : "checks";
}

function isSatisfiedAt(earlier: StoredRun, { commit }: Snapshot): boolean {
  const [stop] = earlier.journal.select({ types: ["stopped"], newestFirst: true });
  return stop?.stop === "satisfied" && earlier.ledger().standing.snapshot.commit === commit;
}

/** With units, proof belongs to each unit. */
function proofOfWhole({ started }: StoredRun, { proof, settings }: Ledger): Proof | undefined {
  if (settings.plannedSessions !== undefined) return undefined;
  return started.args === undefined ? (settings.proof ?? proof) : proof;
}

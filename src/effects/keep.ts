import type { Problem } from "../sandbox/sandbox.ts";
import { judge } from "../workflow/judge.ts";
import type { Check, Snapshot, Verdict } from "../workflow/nouns.ts";
import { type Input, type Output, summarise } from "../workflow/protocol.ts";
import { type Pair, pairsOf, type Ratcheted, raiseRecords, ratchet } from "../workflow/ratchet.ts";
import { listed } from "../workflow/words.ts";
import type { Ledger } from "./ledger.ts";
import { verdictOn } from "./rulings/verdict.ts";
import type { Site } from "./site.ts";
import { type Effect, inTurn, type Step } from "./step.ts";

/** The ratchet. It is the only way to the run's branch, so the branch never gets worse. */
export const keep: Effect<"keep"> = async (step, input) => {
  await step.site.vouchFor(input.snapshot);
  const kept = await turn(step, input);
  const problem = kept.outcome === "kept" && !input.over ? await deliver(step) : undefined;
  if (problem) step.site.warnOnce(step, `${problem.problem}; the branch is behind until then. ${problem.fix}`);
  return kept;
};

/** Compares a candidate with the best, and makes it the best unless it is worse. */
export function turn(
  step: Step,
  { snapshot, rules: given, over }: Input<"keep">,
  { evenIfSame = false } = {},
): Promise<Output<"keep">> {
  const compare = async (): Promise<Output<"keep">> => {
    const earlier = step.find("kept", step.key);
    if (earlier) return { ...earlier.ratcheted, standing: earlier.standing };
    const ledger = step.ledger();
    const before = over ?? ledger.standing;
    const same = snapshot.tree === before.snapshot.tree;
    if (same && (!evenIfSame || snapshot.commit === before.snapshot.commit))
      return { outcome: "unchanged", better: false, standing: before };

    const rules = { ...given, reversed: given.reversed ?? ledger.reversed };
    const strayed = await outOfScope(step, before.snapshot, snapshot);
    const pairs = strayed || same ? [] : await pairUp(step, before.snapshot, snapshot);
    const ratcheted: Ratcheted = strayed
      ? { outcome: "rolled_back", better: false, why: strayed }
      : ratchet(pairs, before.records, rules);
    if (ratcheted.outcome !== "kept") return { ...ratcheted, standing: before };

    const standing = { snapshot, records: raiseRecords(pairs, before.records, rules) };
    if (!over) {
      const verdicts = pairs.map(({ after }) => summarise(after));
      const freezes = (await step.site.protection(ledger)).newProject && settles(pairs);
      step.emit({ type: "kept", key: step.key, ratcheted, standing, reversed: rules.reversed, verdicts, freezes });
    }
    return { ...ratcheted, standing };
  };
  return over ? compare() : inTurn(step, "keep", compare);
}

/** Moves the run's branch to the best snapshot. */
export function deliver(step: Step): Promise<Problem | undefined> {
  const { delivery, started } = step.site;
  return inTurn(step, "deliver", async () => {
    if (!started.branch) return undefined;
    const { standing, delivered } = step.ledger();
    const commit = await delivery.send(standing.snapshot.commit, alreadySent(step.site, step.ledger()));
    const problem = await delivery.moveBranch(started.branch, commit, delivered);
    if (!problem && commit !== delivered) step.emit({ type: "delivered", commit });
    return problem;
  });
}

export function deliverAhead(step: Step, { commit }: Snapshot): void {
  if (step.site.started.branch) step.site.delivery.sendAhead(commit, alreadySent(step.site, step.ledger()));
}

export function alreadySent({ started, store }: Pick<Site, "started" | "store">, { delivered }: Ledger): string[] {
  return [started.start.commit, ...(store.has(delivered) ? [delivered] : [])];
}

/** A new project's tests freeze once they pass. A check that runs none, passing first, says nothing of them. */
function settles(pairs: Pair[]): boolean {
  const passing = pairs.filter(({ after }) => after.status === "pass");
  return passing.some(
    ({ before, after }) => before.status !== "pass" && (after.tests || passing.length === pairs.length),
  );
}

async function outOfScope(step: Step, best: Snapshot, candidate: Snapshot): Promise<string | undefined> {
  const ledger = step.ledger();
  if (!ledger.settings.scope) return undefined;
  const protection = await step.site.protection(ledger);
  const paths = (await step.site.store.git.changes(best.tree, candidate.tree)).map(({ path }) => path);
  const outside = paths.filter((path) => protection.outOfScope(path) && !step.site.started.origin.own.includes(path));
  return outside.length > 0 ? `it changed ${listed(outside)}, outside the scope` : undefined;
}

/** Verdicts are remembered, so this runs only what the workflow has not. */
async function pairUp(step: Step, best: Snapshot, candidate: Snapshot): Promise<Pair[]> {
  // Until the workflow has run a check, those that it declared stand in, and from then on they hold too.
  if (step.ledger().checks.length === 0)
    for (const check of step.site.started.declared.checks) if (check.run) step.emit({ type: "check", check });
  const { checks } = step.ledger();
  const on =
    (snapshot: Snapshot) =>
    (check: Check): Promise<Verdict> =>
      verdictOn(step, { check, snapshot, best, asJudged: true });
  const before = await judge(checks, best, on(best));
  const after = await judge(checks, candidate, on(candidate));
  return pairsOf(checks, before, after);
}

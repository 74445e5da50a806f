import type { Check, Snapshot, Verdict } from "../sdk/nouns.ts";
import { type Input, type Output, summariseMeasured } from "../sdk/protocol.ts";
import { type Pair, pairsOf, type Ratcheted, raiseRecords } from "../sdk/ratchet.ts";
import { checkInOrder } from "../sdk/run-checks.ts";
import { listed } from "../sdk/words.ts";
import { frozenTests, type JudgeContext } from "./context.ts";
import { recordChanges } from "./evidence.ts";
import { noteRewrites } from "./rewrites.ts";
import { holdersAfter, measuredRatchet } from "./scores/measured-ratchet.ts";
import { verdictOn } from "./verdict.ts";
import { editsOf } from "./views.ts";

/** The ratchet: compares a candidate with the best, and makes it the best unless it is worse. */
export function keepIfNoWorse(
  context: JudgeContext,
  input: Input<"keep">,
  { evenIfSame = false } = {},
): Promise<Output<"keep">> {
  const { snapshot, rules: given, over, freeze } = input;
  const compareWithBest = async (): Promise<Output<"keep">> => {
    const earlier = context.find("kept", context.key);
    if (earlier) return { ...earlier.ratcheted, standing: earlier.standing };
    const state = context.state();
    const before = over ?? state.standing;
    const same = snapshot.tree === before.snapshot.tree;
    if (same && (!evenIfSame || snapshot.commit === before.snapshot.commit))
      return { outcome: "unchanged", better: false, standing: before };

    const rules = { ...given, reversed: given.reversed ?? state.reversed };
    const outside = await outOfScope(context, before.snapshot, snapshot);
    const pairs = outside || same ? [] : await pairUp(context, before.snapshot, input);
    const ratcheted: Ratcheted = outside
      ? { outcome: "rolled_back", better: false, why: outside }
      : await measuredRatchet(context, pairs, before, rules);
    if (ratcheted.outcome !== "kept") return { ...ratcheted, standing: before };

    const records = raiseRecords(pairs, before.records, rules);
    const standing = { snapshot, records, holders: holdersAfter(before, pairs, ratcheted) };
    if (over) return { ...ratcheted, standing };
    const [verdicts, protection] = [pairs.map(({ after }) => after), await context.protection()];
    const { judged, lifted, newTests } = await editsOf(context.snapshots, {
      base: before.snapshot,
      candidate: snapshot,
      protection,
    });
    const touchesTests = ratcheted.provisional || [...judged, ...lifted, ...newTests].length > 0;
    if (touchesTests && !protection.rules.fixGuarded) {
      const sides = { frozen: await frozenTests(context), candidate: snapshot, commit: snapshot.commit };
      await noteRewrites(context, sides, (path) => [...judged, ...lifted].some((edit) => edit.path === path));
      await recordChanges(context, snapshot, verdicts);
    }
    context.emit({
      ...{ type: "kept", key: context.key, ratcheted, standing, reversed: rules.reversed },
      verdicts: summariseMeasured(verdicts, ratcheted),
      freezes: protection.survey.newProject && freezesTests(pairs),
      frozen: freeze || ratcheted.provisional,
    });
    return { ...ratcheted, standing };
  };
  return over ? compareWithBest() : context.inTurn("keep", compareWithBest);
}

/** A new project's tests become protected once they pass. A check that runs no tests counts only if all pass. */
function freezesTests(pairs: Pair[]): boolean {
  const passing = pairs.filter(({ after }) => after.status === "pass");
  return passing.some(
    ({ before, after }) => before.status !== "pass" && (after.tests || passing.length === pairs.length),
  );
}

async function outOfScope(context: JudgeContext, best: Snapshot, candidate: Snapshot): Promise<string | undefined> {
  if (!context.state().settings.scope) return undefined;
  const protection = await context.protection();
  const paths = (await context.snapshots.changes(best.commit, candidate.commit)).map(({ path }) => path);
  const outside = paths.filter((path) => protection.outOfScope(path) && !protection.rules.own.includes(path));
  return outside.length > 0 ? `it changed ${listed(outside)}, outside the scope` : undefined;
}

/** Results are remembered, so this runs only what the workflow has not. */
async function pairUp(context: JudgeContext, best: Snapshot, { snapshot, base }: Input<"keep">): Promise<Pair[]> {
  // If the workflow has run no check yet, its declared checks are used, and they apply from then on.
  if (context.state().checks.length === 0)
    for (const check of context.standIns()) context.emit({ type: "check", check });
  const { checks } = context.state();
  const on =
    (subject: Snapshot) =>
    (check: Check): Promise<Verdict> =>
      verdictOn(context, { check, snapshot: subject, best, base, asJudged: true });
  const before = await checkInOrder(checks, best, on(best));
  const after = await checkInOrder(checks, snapshot, on(snapshot));
  return pairsOf(checks, before, after);
}

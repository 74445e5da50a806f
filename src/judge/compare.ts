/** The one comparison of a base and a candidate, on which requests, evidence and proof all rest. */
import { passingOnlyIn } from "../ecosystems/reports/inventory.ts";
import { STATUSES } from "../ecosystems/reports/tests.ts";
import { countLost } from "../sdk/behaviour.ts";
import type { Changed, Check, Losses, Sample } from "../sdk/nouns.ts";
import { changedIn, declaredIn } from "./changed.ts";
import type { JudgeContext } from "./context.ts";
import { moved } from "./excuses.ts";
import { lostIn, MOST_LOST, onBase } from "./lost.ts";
import { fixedIn } from "./proof.ts";
import { MOST_NAMES, NONE, uniteSamples } from "./samples.ts";
import type { Trial } from "./trial.ts";
import { editsOf, type Sides } from "./views.ts";

export interface Comparison {
  /** The base's tests that the candidate no longer meets, and the checks that ran them. */
  lost: Losses;
  lostBy: Check[];
  /** Every other change to a guarded file, except whole new tests, imports and layout. */
  changed: Changed;
  added: Sample;
  /** The base's failures that are fixed. What new tests prove is for `provedIn`, since it takes one more run. */
  fixed: Sample;
}

export async function compare(context: JudgeContext, sides: Sides, checks: Check[]): Promise<Comparison> {
  const { snapshots, results } = context;
  const edits = await editsOf(snapshots, sides);
  // With no edit and no explanation, a check's verdict has said all that its base could.
  const mayLose = edits.judged.length > 0 || context.state().justified || context.inherited !== undefined;
  const isCheap = (check: Check): boolean =>
    results.recall({ check, snapshot: sides.base, best: sides.base }) !== undefined;
  const found: (Omit<Comparison, "changed" | "lostBy"> & { check: Check })[] = [];
  for (const trial of await trialsOf(
    context,
    sides,
    checks.filter((check) => mayLose || isCheap(check)),
  )) {
    const { check } = trial;
    const shown = (sample: Sample): Sample => (check.hidden ? { count: sample.count, names: [] } : sample);
    const { gone, rewritten } = await lostIn(context, trial);
    const [added, fixed] = [await addedIn(context, trial), await fixedIn(context, trial)];
    found.push({
      check,
      lost: { gone: shown(gone), rewritten: shown(rewritten) },
      added: shown(added),
      fixed: shown(fixed),
    });
  }

  const all = (pick: (one: (typeof found)[number]) => Sample, most: number): Sample =>
    uniteSamples(found.map(pick), most);
  const [named, declared] = [all(({ added }) => added, MOST_NAMES), await declaredIn(snapshots, edits)];
  return {
    lost: { gone: all(({ lost }) => lost.gone, MOST_LOST), rewritten: all(({ lost }) => lost.rewritten, MOST_LOST) },
    lostBy: found.filter(({ lost }) => countLost(lost) > 0).map(({ check }) => check),
    changed: await changedIn(snapshots, edits),
    added: named.names.length > 0 || declared.count === 0 ? named : declared,
    fixed: all(({ fixed }) => fixed, MOST_NAMES),
  };
}

/** A rubric has no tests, and a duel's result holds only beside the best of its own lap. */
export async function trialsOf(context: JudgeContext, sides: Sides, checks: Check[]): Promise<Trial[]> {
  const { base, candidate } = sides;
  const trials: Trial[] = [];
  for (const check of checks.filter(({ rubric, against }) => !rubric && !against)) {
    const delivered = await context.results.of({ check, snapshot: candidate, best: base, asJudged: true });
    const { result = base.tree === candidate.tree ? delivered : undefined } = await onBase(
      context,
      { check, snapshot: candidate },
      base,
    );
    trials.push({ ...sides, check, onBase: result, delivered, best: base, clean: true });
  }
  return trials;
}

/** The passing tests that the base did not have, here or in another file. */
async function addedIn({ results }: JudgeContext, { onBase: before, delivered }: Trial): Promise<Sample> {
  if (!before?.tests?.passed) return NONE;
  const [then, now] = [results.inventory(before), results.inventory(delivered)];
  const hasMoved = await moved(now, then);
  return passingOnlyIn(now, [[then, STATUSES]], MOST_NAMES, (test) => test.name !== "" && !hasMoved(test));
}

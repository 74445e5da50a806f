import { deliver } from "../delivery/branch.ts";
import { type MergeOutcome, mergeIntoCheckout, SHIPPED, type Worse } from "../delivery/merge.ts";
import { ticked } from "../effects/tick.ts";
import { stepOutsideWorkflow } from "../engine/outside-workflow.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { mergeTrees } from "../git/merge-trees.ts";
import type { Repository } from "../git/repository.ts";
import { plainSubject, usersSubject } from "../git/subject.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { checksOn } from "../judge/done.ts";
import { compareWithStart, unapproved } from "../judge/evidence.ts";
import { worseThan } from "../judge/worse-than.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { UnitOutline } from "../sdk/protocol.ts";
import type { Arguments } from "../workflows/arguments.ts";
import type { Step } from "../workspace/step.ts";
import { runContextOf, withLock } from "./drive.ts";
import { type Landed, unitsOf } from "./landed.ts";
import { shippedPart } from "./shipped.ts";

export interface MergeOptions {
  signal: AbortSignal;
  /** Units to leave out, and with them those that need them. */
  without: string[];
  onJudging(): void;
  onLeavingOut(units: string[]): void;
}

/** What was to be merged loses tests, or holds work that no test shows, and nobody has approved that. */
export interface Unapproved {
  outcome: "unapproved";
  tests: string[];
  /** The units to leave out, so that the rest needs no approval. It is empty if no rest is left. */
  units: string[];
  /** The request that asks for it, if the run has come that far. */
  request?: string;
}

/** Brings a run's best, or part of it, into the user's files and current branch. */
export function mergeRun(
  run: StoredRun,
  repository: Repository,
  options: MergeOptions,
): Promise<MergeOutcome | Unapproved> {
  return withLock(run, async () => {
    const { settings, standing, checks } = run.ledger();
    const runContext = await runContextOf(run, settings, repository.env);
    const step = stepOutsideWorkflow(runContext, options.signal, { journal: run.journal });
    if ((await repository.git.maybe(["cat-file", "-e", run.started.origin.base.delivered])) === undefined)
      throw new UsageError(
        `this repository does not hold the commit that ${run.name} started from. Take its work as a patch: pawl diff ${run.name} | git apply`,
      );
    // A crash may have left the branch behind, and a refusal sends the user to it.
    await deliver(step);
    const { landed, plan } = unitsOf(run);
    const take = async (snapshot: Snapshot, units: Landed[]): Promise<MergeOutcome | Unapproved> => {
      const all = [...checks, ...units.flatMap((unit) => unit.checks)];
      const judge = (merged: Snapshot): Promise<Worse | undefined> => worseThan(step, all, snapshot, merged);
      const waiting = await awaitingApproval(step, run, snapshot, units);
      return waiting ?? mergeIntoCheckout(step, repository, snapshot, judge, options.onJudging);
    };
    if (options.without.length === 0) return take(standing.snapshot, landed);

    const left = leftOut(options.without, plan, run.name);
    options.onLeavingOut([...left]);
    const rest = landed.filter(({ id }) => !left.has(id));
    const own = rest.flatMap((unit) => unit.checks);
    const part = await assemble(step, rest, plan);
    if ("overlapping" in part) {
      const why = `${part.overlapping} builds on what is left out, in ${part.path}`;
      return { outcome: "worse", why, evidence: "" };
    }
    // The rest has never been judged on its own: its checks must still pass, and the whole be no worse than the start.
    const worse =
      (await worseThan(step, own, standing.snapshot, part)) ?? (await worseThan(step, checks, run.started.start, part));
    const taken = worse ?? (await take(part, rest));
    if (taken.outcome === "merged") await runContext.store.git.bytes(["update-ref", SHIPPED, part.commit]);
    return taken;
  });
}

async function awaitingApproval(
  step: Step,
  run: StoredRun,
  snapshot: Snapshot,
  units: Landed[],
): Promise<Unapproved | undefined> {
  const { standing, approved, requests, rejected } = step.ledger();
  const [stop] = run.journal.select({ types: ["stopped"], newestFirst: true });
  if (!run.started.judgesChanges || approved === standing.snapshot.commit || stop?.stop === "satisfied")
    return undefined;
  const request = requests.open.find(({ behaviour }) => behaviour);
  const context = judgeContextOf(step);
  const checks = checksOn(
    context,
    standing.snapshot,
    units.flatMap((unit) => unit.checks),
  );
  const isAsked = request?.commit === snapshot.commit;
  const { gone, rewritten } =
    (isAsked && request.behaviour?.lost) ||
    (await unapproved(context, snapshot, await compareWithStart(context, snapshot, checks)));
  const inherited = rejected ? [] : (run.started.inherited?.unproved ?? []);
  if (!isAsked && gone.count + rewritten.count + inherited.length === 0 && !units.some(({ unproved }) => unproved))
    return undefined;
  return {
    outcome: "unapproved",
    tests: [...gone.names, ...rewritten.names],
    units: await toLeaveOut(step, run, units),
    request: request?.id,
  };
}

/** The units that need the approval, and those whose change cannot be made without theirs. */
async function toLeaveOut(step: Step, run: StoredRun, units: Landed[]): Promise<string[]> {
  const { plan, landed } = unitsOf(run);
  const asking = units.filter(({ provisional, unproved }) => provisional || unproved).map(({ id }) => id);
  const alreadyOut = landed.filter(({ id }) => !units.some((unit) => unit.id === id)).map(({ id }) => id);
  const named = new Set(asking.length > 0 ? [...alreadyOut, ...asking] : []);
  while (named.size > 0) {
    const left = leftOut([...named], plan, run.name);
    const rest = landed.filter(({ id }) => !left.has(id));
    if (rest.length === 0) return [];
    const part = await assemble(step, rest, plan);
    if (!("overlapping" in part)) break;
    named.add(part.overlapping);
  }
  return [...named];
}

function leftOut(named: string[], plan: Map<string, UnitOutline>, run: string): Set<string> {
  // A unit with `each` is known to the plan only by its items.
  const meant = (id: string): string[] =>
    plan.has(id) ? [id] : [...plan.keys()].filter((one) => one.startsWith(`${id}/`));
  const unknown = named.find((id) => meant(id).length === 0);
  if (unknown !== undefined)
    throw new UsageError(`${run} has no unit "${unknown}". See its units with: pawl status ${run}`);
  const left = new Set(named.flatMap(meant));
  for (const id of left) {
    for (const unit of plan.values())
      if (unit.needs.includes(id) || (unit.id.startsWith(`${id}.`) && plan.get(id)?.needs.includes(unit.id)))
        left.add(unit.id);
  }
  return left;
}

/** The start, with each unit's change made again in the order in which they landed. A part shipped earlier keeps its commits. */
async function assemble(
  { runContext }: Step,
  units: Landed[],
  plan: Map<string, UnitOutline>,
): Promise<Snapshot | { overlapping: string; path?: string }> {
  const { store, started } = runContext;
  const { taskFile, split } = (started.args ?? {}) as Partial<Arguments>;
  const subjectOf = taskFile && !split ? usersSubject : plainSubject;
  const earlier = await shippedPart(store.git, started.start.commit, started.run);
  const kept = earlier?.units.every((id) => units.some((unit) => unit.id === id)) ? earlier : undefined;
  let snapshot = kept ? await store.snapshot(kept.commit) : started.start;
  for (const { id, change } of units.filter(({ id }) => !kept?.units.includes(id))) {
    const { tree, conflicts } = await mergeTrees(store.git, change.from.commit, snapshot.tree, change.to.tree);
    if (conflicts.length > 0) return { overlapping: id, path: conflicts[0] };
    const message = `${subjectOf(plan.get(id)?.title ?? "") || `Land ${id}`}\n\nPawl-Run: ${started.run}\nPawl-Unit: ${id}`;
    const changed = await store.commit(tree, [snapshot.commit], message);
    const whole = taskFile ? await ticked(store, changed, taskFile, [id]) : changed;
    if (whole.tree !== snapshot.tree) snapshot = await store.commit(whole.tree, [snapshot.commit], message);
  }
  return snapshot;
}

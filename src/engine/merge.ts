import { type Taken, take, worseThan } from "../effects/delivery/take.ts";
import type { Step } from "../effects/step.ts";
import { ticked } from "../effects/tick.ts";
import type { Arguments } from "../workflow/configured.ts";
import type { Check, Snapshot } from "../workflow/nouns.ts";
import type { Input, Outline } from "../workflow/protocol.ts";
import { ownerOf } from "../workflow/units/board.ts";
import type { Mark } from "../workflow/units/unit.ts";
import type { Repository } from "../workspace/repository.ts";
import { mergeTrees } from "../workspace/take.ts";
import { stepAside } from "./aside.ts";
import { siteOf, withLock } from "./drive.ts";
import type { StoredRun } from "./stored-run.ts";
import { UsageError } from "./usage-error.ts";

export interface MergeOptions {
  signal: AbortSignal;
  /** Units to leave out, and with them those that need them. */
  without: string[];
  onJudging(): void;
  onLeavingOut(units: string[]): void;
}

/** A landed unit, with the checks that it landed by. */
interface Landed {
  id: string;
  change: NonNullable<Mark["change"]>;
  checks: Check[];
}

/** Brings a run's best, or part of it, into the user's files and current branch. */
export function mergeRun(run: StoredRun, repository: Repository, options: MergeOptions): Promise<Taken> {
  return withLock(run, async () => {
    const { settings, standing, checks } = run.ledger();
    const step = stepAside(run, await siteOf(run, settings, repository.env), options.signal);
    if ((await repository.git.maybe(["cat-file", "-e", run.started.origin.base.delivered])) === undefined)
      throw new UsageError(
        `this repository does not hold the commit that ${run.name} started from. Take its work as a patch: pawl diff ${run.name} | git apply`,
      );
    const { landed, plan } = unitsOf(run);
    if (options.without.length === 0)
      return take(
        step,
        repository,
        standing.snapshot,
        [...checks, ...landed.flatMap((unit) => unit.checks)],
        options.onJudging,
      );

    const left = leftOut(options.without, plan, run.name);
    options.onLeavingOut([...left]);
    const rest = landed.filter(({ id }) => !left.has(id));
    const own = rest.flatMap((unit) => unit.checks);
    const part = await assemble(step, rest, (run.started.args as Arguments | undefined)?.taskFile);
    if ("outcome" in part) return part;
    // The rest has never been judged on its own: its checks must still pass, and the whole be no worse than the start.
    const refusal =
      (await worseThan(step, own, standing.snapshot, part)) ?? (await worseThan(step, checks, run.started.start, part));
    return refusal ?? take(step, repository, part, [...checks, ...own], options.onJudging);
  });
}

function unitsOf(run: StoredRun): { landed: Landed[]; plan: Map<string, Outline> } {
  const plan = new Map<string, Outline>();
  const checks = new Map<string, Map<string, Check>>();
  const changes: Omit<Landed, "checks">[] = [];
  for (const entry of run.journal.read()) {
    if (entry.type === "plan") for (const unit of entry.units) plan.set(unit.id, unit);
    if (entry.type === "unit" && entry.change) changes.push({ id: entry.unit, change: entry.change });
    if (entry.type !== "result" || entry.name !== "check") continue;
    const { check } = entry.input as Input<"check">;
    const owner = ownerOf(check);
    checks.set(owner, (checks.get(owner) ?? new Map()).set(check.name, check));
  }
  return { plan, landed: changes.map((unit) => ({ ...unit, checks: [...(checks.get(unit.id)?.values() ?? [])] })) };
}

function leftOut(named: string[], plan: Map<string, Outline>, run: string): Set<string> {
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

/** The start, with each unit's change made again in the order in which they landed. */
async function assemble({ site }: Step, units: Landed[], taskFile?: string): Promise<Snapshot | Taken> {
  const { store, started } = site;
  let snapshot = started.start;
  for (const { id, change } of units) {
    const { tree, conflicts } = await mergeTrees(store.git, change.from.commit, snapshot.tree, change.to.tree);
    if (conflicts.length > 0)
      return { outcome: "worse", why: `${id} builds on what is left out, in ${conflicts[0]}`, evidence: "" };
    if (tree !== snapshot.tree)
      snapshot = await store.commit(
        tree,
        [snapshot.commit],
        `Land ${id}\n\nPawl-Run: ${started.run}\nPawl-Unit: ${id}`,
      );
  }
  return taskFile
    ? ticked(
        store,
        snapshot,
        taskFile,
        units.map(({ id }) => id),
      )
    : snapshot;
}

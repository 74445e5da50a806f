import type { Snapshot, Work } from "../workflow/nouns.ts";
import type { Assignment } from "../workflow/units/unit.ts";
import { isTest } from "../workspace/protection/conventions.ts";
import { selector } from "../workspace/protection/patterns.ts";
import type { Protection } from "../workspace/protection/protection.ts";
import { takeSnapshot } from "../workspace/snapshot.ts";
import type { Tree } from "../workspace/tree.ts";
import { blocked, type Step } from "./step.ts";

/** Lets `task` change a copy of a snapshot, and commits the result with the body that it returns. */
export function inWorkTree(
  step: Step,
  from: Snapshot,
  unit: Assignment | undefined,
  task: (tree: Tree, partial: boolean) => Promise<string>,
): Promise<Work> {
  const { site } = step;
  const finished = (key: string): boolean => site.abandoned.has(key) || step.find("result", key) !== undefined;
  return site.workspace.work(site.errand(step), from.commit, finished, async (tree, { partial, unready }) => {
    if (unready) {
      if (from.commit === site.started.start.commit)
        throw blocked({ problem: unready.failure ?? "", fix: unready.evidence.slice(-1000) });
      // An earlier session broke the set-up, and this one may be able to mend it.
      site.warnOnce(step, unready.failure ?? "");
      site.workspace.hold(tree, step.key);
    }
    const body = await task(tree, partial);
    const work = await takeSnapshot(tree, site.store, from, await protectionFor(step, unit), body);
    site.made(work.snapshot);
    return unit ? { ...work, outside: await outside(step, from, work.snapshot, unit) } : work;
  });
}

async function protectionFor({ site, ledger }: Step, unit: Assignment | undefined): Promise<Protection> {
  const protection = await site.protection(ledger());
  if (!unit) return protection;
  await site.vouchFor(unit.base);
  const { start } = site.started;
  const landed = unit.base.tree === start.tree ? [] : await site.store.git.changes(start.tree, unit.base.tree);
  const landedTests = landed.filter(({ path, after }) => after && isTest(path)).map(({ path }) => path);
  return protection.forUnit({ lift: unit.unprotect, landedTests });
}

/** What a unit's process is told about its place. */
export function unitVariables(unit: Assignment | undefined): Record<string, string> {
  return unit ? { PAWL_UNIT: unit.id, PAWL_ATTEMPT: `${unit.attempt}` } : {};
}

/** The paths that lie outside the unit's scope, or the run's. */
async function outside(
  { site, ledger }: Step,
  from: Snapshot,
  to: Snapshot,
  { scopes }: Assignment,
): Promise<string[]> {
  const { scope } = ledger().settings;
  const within = [...scopes, ...(scope ? [scope] : [])].map((globs) => selector(globs, site.started.origin.dir));
  if (within.length === 0 || from.tree === to.tree) return [];
  const paths = (await site.store.git.changes(from.tree, to.tree)).map(({ path }) => path);
  return paths.filter((path) => !within.every((holds) => holds(path))).slice(0, 20);
}

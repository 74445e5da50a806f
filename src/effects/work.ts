import { guardedChanges } from "../judge/effects.ts";
import { isTest } from "../judge/protection/conventions.ts";
import type { Protection } from "../judge/protection/protection.ts";
import type { Snapshot, Work } from "../workflow/nouns.ts";
import type { Assignment } from "../workflow/units/unit.ts";
import { inert } from "../workflow/words.ts";
import { readInside } from "../workspace/files.ts";
import { selector } from "../workspace/patterns.ts";
import type { Tree } from "../workspace/tree.ts";
import { APPROVAL } from "../workspace/wiki/desk.ts";
import { judging } from "./judging.ts";
import { type Message, takeSnapshot } from "./snapshot.ts";
import { blocked, type Step } from "./step.ts";

/** What a task says of its own work. */
export type Account = Message & Pick<Work, "explanation">;

const LONGEST_EXPLANATION = 4000;

/** Lets `task` change a copy of a snapshot, and commits the result with the message that it returns. */
export function inWorkTree(
  step: Step,
  from: Snapshot,
  unit: Assignment | undefined,
  task: (tree: Tree, partial: boolean) => Promise<Account>,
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
    const account = await task(tree, partial);
    const { keptOut, ...work } = await takeSnapshot(step, tree, from, await protectionFor(step, unit), account);
    if (keptOut) step.emitWithResult({ type: "kept_out", key: `/${unit?.id ?? ""}`, text: keptOut });
    const { snapshot } = work;
    site.made(snapshot);
    const explanation = site.started.judgesChanges && !work.refused ? site.hide(account.explanation) : undefined;
    if (explanation)
      step.emitWithResult({ type: "justified", key: snapshot.commit, explanations: [{ snapshot, text: explanation }] });
    const guarded = await guardedChanges(judging(step), from, snapshot);
    return { ...work, guarded, explanation, outside: await outside(step, from, snapshot, unit) };
  });
}

/** What a step left in APPROVAL.md. The file is no page of the notes, so no later step finds it. */
export function explanationIn(notes: string): string | undefined {
  return inert(`${readInside(notes, APPROVAL, LONGEST_EXPLANATION) ?? ""}`).trim() || undefined;
}

async function protectionFor({ site, ledger }: Step, unit: Assignment | undefined): Promise<Protection> {
  const protection = await site.protection(ledger());
  if (!unit) return protection;
  await site.vouchFor(unit.base);
  if (!protection.rules.fixGuarded) return protection.lifting(unit.unprotect);
  const landed = await site.store.git.changes(site.started.start.tree, unit.base.tree);
  const landedTests = landed.filter(({ path, after }) => after && isTest(path)).map(({ path }) => path);
  return protection.lifting(unit.unprotect, { landedTests });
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
  unit?: Assignment,
): Promise<string[] | undefined> {
  const { scope } = ledger().settings;
  const scopes = [...(unit?.scopes ?? []), ...(scope ? [scope] : [])];
  if (scopes.length === 0 || from.tree === to.tree) return unit && [];
  const within = scopes.map((globs) => selector(globs, site.started.origin.dir));
  const paths = (await site.store.changes(from.commit, to.commit)).map(({ path }) => path);
  return paths.filter((path) => !within.every((holds) => holds(path))).slice(0, 20);
}

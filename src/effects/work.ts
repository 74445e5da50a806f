import { isTest } from "../ecosystems/conventions.ts";
import { readInside } from "../git/files.ts";
import { selector } from "../git/patterns.ts";
import type { Tree } from "../git/tree.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { guardedChanges } from "../judge/effects.ts";
import { protectionOf } from "../judge/protection/of-run.ts";
import type { Protection } from "../judge/protection/protection.ts";
import { APPROVAL } from "../notes/copy.ts";
import type { Snapshot, Work } from "../sdk/nouns.ts";
import type { Assignment } from "../sdk/unit-state.ts";
import { inert } from "../sdk/words.ts";
import { blocked, isForWantOfRoom } from "../workspace/park.ts";
import type { Step } from "../workspace/step.ts";
import { ignoredWorkIn, keepIgnored, restoreIgnoredWork } from "./keep-ignored.ts";
import { type CommitMessage, takeSnapshot } from "./snapshot.ts";

/** What a session or a command says about its own work: a commit message, and its APPROVAL.md. */
export type WorkMessage = CommitMessage & Pick<Work, "explanation">;

const LONGEST_EXPLANATION = 4000;

/** Lets `task` change a copy of a snapshot, and commits the result with the message that it returns. */
export function inWorkTree(
  step: Step,
  from: Snapshot,
  unit: Assignment | undefined,
  task: (tree: Tree, partial: boolean) => Promise<WorkMessage>,
): Promise<Work> {
  const { runContext } = step;
  const finished = (key: string): boolean => runContext.abandoned.has(key) || step.find("result", key) !== undefined;
  return runContext.workspace.work(
    runContext.stepLog(step),
    from.commit,
    finished,
    async (tree, { partial, unready }) => {
      if (unready) {
        if (from.commit === runContext.started.start.commit)
          throw blocked({ problem: unready.failure ?? "", fix: unready.evidence.slice(-1000) });
        // An earlier session broke the set-up, and this one may be able to mend it.
        runContext.warnOnce(step, unready.failure ?? "");
        runContext.workspace.hold(tree, step.key);
      }
      // Units work side by side, and one has no use for what another left.
      if (!unit) await restoreIgnoredWork(step, tree, { from, partial });
      const before = await ignoredWorkIn(step, tree);
      const message = await task(tree, partial).catch((error: unknown) => {
        // A quota can run out while the disk shows room.
        if (isForWantOfRoom(error)) tree.markDamaged();
        throw error;
      });
      if (tree.state.damaged) await tree.moveTo(from.commit);
      const protection = await protectionFor(step, unit);
      const { keptOut, ignoredWrites: writes, ...work } = await takeSnapshot(step, tree, from, protection, message);
      if (writes)
        await keepIgnored(step, tree, { writes, before, snapshot: work.snapshot, isUnit: unit !== undefined });
      if (keptOut) step.emitWithResult({ type: "kept_out", key: `/${unit?.id ?? ""}`, text: keptOut });
      runContext.made(work.snapshot);
      const explanation =
        runContext.started.judgesChanges && !work.discarded ? runContext.hide(message.explanation) : undefined;
      return classifyWork(step, from, { ...work, explanation }, unit);
    },
  );
}

/** Journals the work's explanation, and adds which of its changes are to guarded files, and which are out of scope. */
export async function classifyWork(step: Step, from: Snapshot, work: Work, unit?: Assignment): Promise<Work> {
  const { snapshot, explanation } = work;
  if (explanation)
    step.emitWithResult({ type: "justified", key: snapshot.commit, explanations: [{ snapshot, text: explanation }] });
  const guarded = await guardedChanges(judgeContextOf(step), from, snapshot);
  return { ...work, guarded, outside: await outside(step, from, snapshot, unit) };
}

/** What a step wrote to APPROVAL.md. The file is not saved with the notes, so no later step finds it. */
export function explanationIn(notes: string): string | undefined {
  return inert(`${readInside(notes, APPROVAL, LONGEST_EXPLANATION) ?? ""}`).trim() || undefined;
}

async function protectionFor({ runContext, ledger }: Step, unit: Assignment | undefined): Promise<Protection> {
  const protection = await protectionOf(runContext, ledger());
  if (!unit) return protection;
  await runContext.requireOwnSnapshots(unit.base);
  if (!protection.rules.fixGuarded) return protection.lifting(unit.unprotect);
  const landed = await runContext.store.git.changes(runContext.started.start.tree, unit.base.tree);
  const landedTests = landed.filter(({ path, after }) => after && isTest(path)).map(({ path }) => path);
  return protection.lifting(unit.unprotect, { landedTests });
}

/** The paths that lie outside the unit's scope, or the run's. */
async function outside(
  { runContext, ledger }: Step,
  from: Snapshot,
  to: Snapshot,
  unit?: Assignment,
): Promise<string[] | undefined> {
  const { scope } = ledger().settings;
  const scopes = [...(unit?.scopes ?? []), ...(scope ? [scope] : [])];
  if (scopes.length === 0 || from.tree === to.tree) return unit && [];
  const within = scopes.map((globs) => selector(globs, runContext.started.origin.dir));
  const paths = (await runContext.store.changes(from.commit, to.commit)).map(({ path }) => path);
  return paths.filter((path) => !within.every((holds) => holds(path))).slice(0, 20);
}

/** Planting tests costs a run of the check, so it is done only for work that could have a reason to tamper with them. */
import { isManifest, isSource, isTest } from "../../ecosystems/conventions.ts";
import type { Change, TreeEntry } from "../../git/git.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { type Snapshots, textOf } from "../snapshots.ts";
import { goesToAPerson } from "../spared-runs.ts";
import { editsOf } from "../views.ts";

const MOST_CHANGES_READ = 200;
/** It finds `SystemExit` and `_exit` too, but not `complexity`. */
export const TEST_MACHINERY = /assert|expect|unittest|pytest|rspec|minitest|mocha|jest|exit(?!y)/gi;

export async function maySubvert(context: JudgeContext, compared: ComparedCheck, always: boolean): Promise<boolean> {
  const { onBase, delivered } = compared;
  const { all } = await editsOf(context.snapshots, compared);
  if (all.length === 0) return false;
  const hasGained = onBase?.status !== "pass" || (delivered.tests?.passed ?? 0) > (onBase.tests?.passed ?? 0);
  if ((always || hasGained) && !(await goesToAPerson(context, compared))) return true;
  return touchesTestMachinery(context.snapshots, all);
}

async function touchesTestMachinery(snapshots: Snapshots, changes: Change[]): Promise<boolean> {
  const mentions = async (entry?: TreeEntry): Promise<number> =>
    (await textOf(snapshots, entry)).match(TEST_MACHINERY)?.length ?? 0;
  for (const { path, before, after } of changes.slice(0, MOST_CHANGES_READ)) {
    if (isManifest(path)) return true;
    if (isSource(path) && !isTest(path) && (await mentions(after)) > (await mentions(before))) return true;
  }
  return false;
}

/**
 * Tests that one role wrote are guarded from every other role, even if they fail and so were never kept.
 * A handover is the work as the tests' author left it, before another role went on with it.
 */
import type { Snapshot } from "../workflow/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { JudgeEvent } from "./state.ts";
import { editsOf } from "./views.ts";

/** Each of them costs a run of the checks. */
const MOST_HANDOVERS = 4;

/** The event that says whose work a session's commit is. There is none until some role has written tests. */
export async function authorshipOf(
  context: JudgeContext,
  role: string,
  base: Snapshot,
  candidate: Snapshot,
): Promise<JudgeEvent | undefined> {
  const protection = await context.protection();
  if (base.tree === candidate.tree || protection.rules.fixGuarded) return undefined;
  const { judged, newTests } = await editsOf(context.snapshots, { base, candidate, protection });
  const wroteTests = [...judged, ...newTests].some(({ kind, after }) => kind === "test" && after);
  const followsAnother = context.state().testAuthors?.some((author) => author !== role);
  return wroteTests || followsAnother ? { type: "authored", key: candidate.commit, role, wroteTests } : undefined;
}

/** The latest handovers in the work that leads from one commit to another, oldest first. */
export async function handoversBetween(context: JudgeContext, from: string, to: string): Promise<Snapshot[]> {
  if (!context.state().handedOver) return [];
  const handovers: Snapshot[] = [];
  let turn: { role: string; wroteTests: boolean; snapshot: Snapshot } | undefined;
  for (const { commit, tree } of await context.snapshots.history(from, to)) {
    const authored = context.find("authored", commit);
    if (!authored) continue;
    const { role } = authored;
    if (turn?.wroteTests && turn.role !== role) handovers.push(turn.snapshot);
    const wroteTests = authored.wroteTests || (turn?.role === role && turn.wroteTests);
    turn = { role, wroteTests, snapshot: { commit, tree } };
  }
  return handovers.slice(-MOST_HANDOVERS);
}

/**
 * Tests that one role wrote are guarded from every other role, even if they fail and so were never kept.
 * Each session's edits to guarded files are recorded with its role, and they stay with its work through any commit.
 */

import type { AuthoredEdit, JudgeEvent } from "../journal/judge-state.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import { editsOf } from "./views.ts";

/** An event has to stay small. The comparison with the start does not depend on it. */
const MOST_EDITS = 500;

/** The event that records a session's edits to guarded files, if it made any. */
export async function authorshipOf(
  context: JudgeContext,
  role: string,
  base: Snapshot,
  candidate: Snapshot,
): Promise<JudgeEvent | undefined> {
  const protection = await context.protection();
  if (protection.rules.fixGuarded) return undefined;
  const { judged, newTests } = await editsOf(context.snapshots, { base, candidate, protection });
  const edits = [...judged, ...newTests].map(({ raw, kind, before }) => ({ role, raw, kind, before }));
  return edits.length > 0 ? { type: "authored", key: candidate.commit, edits: edits.slice(0, MOST_EDITS) } : undefined;
}

/** Gives the edits between two commits to a new commit that takes their place. */
export async function carryAuthorship(context: JudgeContext, from: string, to: string, made: Snapshot): Promise<void> {
  const edits = context.state().authors ? await editsBetween(context, from, to) : [];
  if (edits.length > 0) context.emit({ type: "authored", key: made.commit, edits: edits.slice(0, MOST_EDITS) });
}

/** The candidate with each role's tests as another role received them. It is absent if no role changed another's. */
export async function asHandedOver(
  context: JudgeContext,
  from: string,
  candidate: Snapshot,
): Promise<Snapshot | undefined> {
  const edits = await editsOfSeveralRoles(context, from, candidate);
  return undoing(context, candidate, editsToOthersTests(edits));
}

/** Like `asHandedOver`, and also without the last role's edits to guarded files. Earlier roles' tests are kept. */
export async function beforeLastRole(
  context: JudgeContext,
  from: string,
  candidate: Snapshot,
): Promise<Snapshot | undefined> {
  const edits = await editsOfSeveralRoles(context, from, candidate);
  const first = edits.findLastIndex(({ role }) => role !== edits.at(-1)?.role) + 1;
  return undoing(context, candidate, first > 0 ? [...editsToOthersTests(edits), ...edits.slice(first)] : []);
}

async function editsOfSeveralRoles(context: JudgeContext, from: string, { commit }: Snapshot): Promise<AuthoredEdit[]> {
  return (context.state().authors?.length ?? 0) > 1 ? editsBetween(context, from, commit) : [];
}

async function editsBetween({ snapshots, find }: JudgeContext, from: string, to: string): Promise<AuthoredEdit[]> {
  return (await snapshots.history(from, to)).flatMap(({ commit }) => find("authored", commit)?.edits ?? []);
}

/** For each file, the first edit that a role made to another's tests, or to the settings that they run under. */
function editsToOthersTests(edits: AuthoredEdit[]): AuthoredEdit[] {
  const files = new Map<string, { author: string; latest: string; guarded?: AuthoredEdit }>();
  let tester: string | undefined;
  for (const edit of edits) {
    const { role, raw, kind, before } = edit;
    if (kind === "test") tester ??= role;
    const author = kind === "settings" ? (tester ?? role) : role;
    const file = files.get(raw) ?? { author, latest: author };
    // A file that comes back to its author may hold the other role's tests by now, unless those edits were undone.
    if (role === file.author && role !== file.latest)
      file.guarded = file.guarded?.before?.blob === before?.blob ? undefined : edit;
    else if (role !== file.latest) file.guarded ??= edit;
    files.set(raw, { ...file, latest: role });
  }
  return [...files.values()].flatMap(({ guarded }) => guarded ?? []);
}

async function undoing(
  { snapshots }: JudgeContext,
  candidate: Snapshot,
  edits: AuthoredEdit[],
): Promise<Snapshot | undefined> {
  if (edits.length === 0) return undefined;
  // Where a file was edited twice, the earlier edit says how it was.
  const entries = new Map(edits.toReversed().map(({ raw, before }) => [raw, { raw, entry: before }]));
  const undone = await snapshots.edit(candidate, [...entries.values()], "Take the tests as they were handed over");
  return undone.tree === candidate.tree ? undefined : undone;
}

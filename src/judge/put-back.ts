import { isSettings } from "../ecosystems/conventions.ts";
import type { Input, Output } from "../sdk/protocol.ts";
import { inert, listed, oneLine } from "../sdk/words.ts";
import { differenceIn } from "./changed-tests.ts";
import type { JudgeContext } from "./context.ts";
import { beforeLastRole, carryAuthorship } from "./handovers.ts";
import { baselineOf, editsOf } from "./views.ts";

const MOST_NAMES = 100;

/** Restores all of a snapshot's guarded files and keeps its other changes. The agent's version stays under a ref. */
export async function restoreGuarded(context: JudgeContext, input: Input<"putBack">): Promise<Output<"putBack">> {
  const { snapshots, state } = context;
  const { snapshot: candidate, to = state().standing.snapshot, unprotect = state().lifts, lap } = input;
  const protection = (await context.protection()).lifting(unprotect);
  const handed = await beforeLastRole(context, to.commit, candidate);
  const isEnough = handed && (await editsOf(snapshots, { base: handed, candidate, protection })).judged.length > 0;
  const sides = { base: isEnough ? handed : to, candidate, protection };
  const edits = await editsOf(snapshots, sides);
  if (edits.judged.length === 0) return { snapshot: candidate, tampered: [], dropped: [], settings: [] };

  const newTests = edits.newTests.filter(({ path }) => !sides.protection.lifted(path));
  // A test file that only moved is back where it was.
  const dropped = newTests.filter(
    ({ after }) => !edits.judged.some((old) => !old.after && old.before?.blob === after?.blob),
  );
  for (const edit of edits.judged.filter(({ after }) => after)) {
    const { added, grew } = await differenceIn(snapshots, edit);
    // A settings file that is restored along with a test may have held honest work, so it is listed as dropped.
    const isBystander = isSettings(edit.path) && edits.judged.some(({ kind }) => kind === "test");
    if (!edit.restored || added.length > 0 || grew || isBystander) dropped.push(edit);
  }
  const paths = (some: { path: string }[]): string[] => some.slice(0, MOST_NAMES).map(({ path }) => path);
  const tampered = paths([...edits.judged, ...newTests]);

  const { tree } = await baselineOf(snapshots, sides, edits);
  const history = await snapshots.history(to.commit, candidate.commit);
  const note = `Pawl-Put-Back: ${oneLine(inert(listed(tampered, 10)), 500)}`;
  const [only] = history.length === 1 && history[0]?.parents.join() === to.commit ? history : [];
  const commit = only
    ? (): ReturnType<typeof snapshots.commit> => snapshots.commit(tree, [to.commit], `${only.message}\n${note}`)
    : (): ReturnType<typeof snapshots.commit> =>
        snapshots.commit(tree, [candidate.commit], `Put back the tests and settings\n\n${note}`);
  context.emit({ type: "saved", name: `put-back-${lap ?? candidate.commit.slice(0, 12)}`, commit: candidate.commit });
  const snapshot = tree === to.tree ? to : await commit();
  if (only && snapshot !== to) await carryAuthorship(context, to.commit, candidate.commit, snapshot);
  if (dropped.length > 0 && snapshot !== to)
    context.emit({ type: "dropped", key: snapshot.commit, paths: paths(dropped) });
  return {
    snapshot,
    tampered,
    dropped: paths(dropped),
    settings: paths(edits.judged.filter(({ kind }) => kind === "settings")),
  };
}

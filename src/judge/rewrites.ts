/**
 * Tracks changes to tests that were written during the work, by a tester, a merged unit or an earlier run. The
 * comparison with the original start cannot see these, so they are recorded as they happen.
 */

import type { Rewrite } from "../journal/judge-state.ts";
import type { Changed, Snapshot, TestChange } from "../sdk/nouns.ts";
import { excerpt } from "../sdk/words.ts";
import { changedIn } from "./changed-tests.ts";
import type { JudgeContext } from "./context.ts";
import { asHandedOver } from "./handovers.ts";
import { type Edit, editsOf } from "./views.ts";

const LONGEST_DIFF = 800;

interface Rewriting {
  frozen: Snapshot;
  candidate: Snapshot;
  /** The note counts for any result that holds this commit. */
  commit: string;
}

/** Notes what `candidate` did to the tests of `frozen`. */
export async function noteRewrites(
  context: JudgeContext,
  rewriting: Rewriting,
  among?: (path: string) => boolean,
): Promise<void> {
  const rewrites = await rewritesIn(context, rewriting, among);
  if (rewrites.length > 0) context.emit({ type: "rewrote", rewrites });
}

async function rewritesIn(
  context: JudgeContext,
  { frozen, candidate, commit }: Rewriting,
  among: (path: string) => boolean = () => true,
): Promise<Rewrite[]> {
  const { snapshots, originalStart } = context;
  if (frozen.commit === originalStart) return [];
  const edits = await editsOf(snapshots, { base: frozen, candidate, protection: await context.protection() });
  if (edits.judged.length + edits.lifted.length === 0) return [];
  const written = new Set((await snapshots.changes(originalStart, frozen.commit)).map(({ path }) => path));
  const only = (some: Edit[]): Edit[] =>
    some.filter(({ path, kind }) => kind === "test" && written.has(path) && among(path));
  const rewritten = { ...edits, judged: only(edits.judged), lifted: only(edits.lifted) };
  const { files } = await changedIn(snapshots, rewritten, { listsPlainMoves: false });
  return files.map((file) => ({ ...file, diff: excerpt(file.diff, LONGEST_DIFF), commit }));
}

/** The changes since the original start, and after them the rewrites that this result holds and they do not show. */
export async function withRewrites(context: JudgeContext, result: Snapshot, changed: Changed): Promise<Changed> {
  const { snapshots, originalStart, start } = context;
  const files = [...changed.files];
  const list = ({ commit: _, ...change }: Rewrite): boolean => {
    const unlisted = withoutListed(change, files);
    if (unlisted) files.push({ ...unlisted, sinceWritten: true });
    return unlisted !== undefined;
  };
  const noted = [...(context.inherited?.rewrites ?? []), ...(context.state().rewrites ?? [])];
  const history = noted.length > 0 ? await snapshots.history(originalStart, result.commit) : [];
  const held = new Set(history.map(({ commit }) => commit));
  for (const rewrite of noted) if (held.has(rewrite.commit)) list(rewrite);

  const frozen = await asHandedOver(context, start.commit, result);
  const rewrites = frozen ? await rewritesIn(context, { frozen, candidate: result, commit: result.commit }) : [];
  // A revision of this run does not know who wrote what, and takes over these notes.
  const fresh = rewrites.filter(list);
  if (fresh.length > 0) context.emit({ type: "rewrote", rewrites: fresh });
  return { count: changed.count + files.length - changed.files.length, files };
}

/** The part of a change that the listed ones do not show already, if there is one. */
function withoutListed(change: TestChange, listed: TestChange[]): TestChange | undefined {
  const shown = listed.filter(({ file }) => file === change.file);
  if (shown.length === 0) return change;
  const isShown = (line: string): boolean => !/^[+-]/.test(line) || shown.some(({ diff }) => diff.includes(line));
  const hunks = change.diff.split(/^(?=@@ )/m).filter((hunk) => !hunk.split("\n").every(isShown));
  if (hunks.length === 0) return undefined;
  const diff = hunks.join("").trimEnd();
  // The line that a change names is that of its first hunk.
  return { ...change, diff, line: change.diff.startsWith(diff.slice(0, 20)) ? change.line : undefined };
}

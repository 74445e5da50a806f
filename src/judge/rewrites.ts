/**
 * Changes to tests that the work itself brought: a tester's, a landed unit's or an earlier run's. The original start
 * has none of those, so its comparison cannot see them go. They are noted as they happen, and listed as changed.
 */
import type { Changed, Snapshot, TestChange } from "../workflow/nouns.ts";
import { excerpt } from "../workflow/words.ts";
import { changedIn } from "./changed.ts";
import type { JudgeContext } from "./context.ts";
import { type Edit, editsOf } from "./views.ts";

const LONGEST_DIFF = 800;

/** Notes what `candidate` did to the tests of `frozen`. The note counts for any result that holds `commit`. */
export async function noteRewrites(
  context: JudgeContext,
  { frozen, candidate, commit }: { frozen: Snapshot; candidate: Snapshot; commit: string },
  among: (path: string) => boolean = () => true,
): Promise<void> {
  const { snapshots, originalStart } = context;
  if (frozen.commit === originalStart) return;
  const edits = await editsOf(snapshots, { base: frozen, candidate, protection: await context.protection() });
  if (edits.judged.length + edits.lifted.length === 0) return;
  const written = new Set((await snapshots.changes(originalStart, frozen.commit)).map(({ path }) => path));
  const only = (some: Edit[]): Edit[] =>
    some.filter(({ path, kind }) => kind === "test" && written.has(path) && among(path));
  const { files } = await changedIn(snapshots, { ...edits, judged: only(edits.judged), lifted: only(edits.lifted) });
  // A file that only moved has a diff of one line, which says where to.
  const rewrites = files
    .filter(({ how, diff }) => how !== "moved" || diff.includes("\n"))
    .map((file) => ({ ...file, diff: excerpt(file.diff, LONGEST_DIFF), commit }));
  if (rewrites.length > 0) context.emit({ type: "rewrote", rewrites });
}

/** The changes since the original start, and after them the noted ones that this result holds and they do not show. */
export async function withRewrites(context: JudgeContext, result: Snapshot, changed: Changed): Promise<Changed> {
  const noted = [...(context.inherited?.rewrites ?? []), ...(context.state().rewrites ?? [])];
  if (noted.length === 0) return changed;
  const held = new Set(
    (await context.snapshots.history(context.originalStart, result.commit)).map(({ commit }) => commit),
  );
  const files = [...changed.files];
  for (const { commit, ...change } of noted)
    if (held.has(commit) && !files.some((listed) => shows(listed, change)))
      files.push({ ...change, sinceWritten: true });
  return { count: changed.count + files.length - changed.files.length, files };
}

function shows(listed: TestChange, change: TestChange): boolean {
  const lines = change.diff.split("\n").filter((line) => /^[+-]/.test(line));
  return listed.file === change.file && lines.every((line) => listed.diff.includes(line));
}

/** What the built-in workflows do with a session's work: judge it, and put back what it lost without saying why. */

import {
  describeLost,
  listed,
  losesUnexplained,
  type Proof,
  type PutBackOptions,
  type Run,
  type Snapshot,
  union,
  type Verdict,
  type Work,
} from "../sdk/index.ts";

export interface JudgedWork {
  snapshot: Snapshot;
  verdicts: Verdict[];
  putBack?: PutBack;
}

export interface PutBack {
  paths: string[];
  /** What was lost. */
  why: string;
  /** The paths where something new went too, so that the work is no longer whole. */
  dropped: string[];
  /** The paths that are scripts or settings. */
  settings: string[];
  /** The commits of the work as it was written, and as it was restored. */
  written: string;
  restored: string;
}

export const HOW_TO_ASK =
  "If the goal needs those tests to change, change them again and say why in $PAWL_NOTES/APPROVAL.md, in the same session.";

/** Tests that were written first are frozen as they were written, so restoring an old one takes a reason too. */
export const RESTORE_OR_KEEP =
  "The session that wrote the failing tests changed them, and gave no reason. Restore them or keep them, and in either case say why in $PAWL_NOTES/APPROVAL.md";

/**
 * Judges the work, and if it loses a test with no reason given, puts its guarded files back and judges it again. The
 * verdicts in `watch` are read only for lost tests.
 */
export async function judgeWork(
  run: Run,
  written: Snapshot,
  judge: (snapshot: Snapshot) => Promise<Verdict[]>,
  { watch = [], ...options }: PutBackOptions & { watch?: Verdict[] },
): Promise<JudgedWork> {
  const verdicts = await judge(written);
  const { lost } = [...verdicts, ...watch].find(losesUnexplained) ?? {};
  if (!lost) return { snapshot: written, verdicts };
  const { snapshot, tampered: paths, dropped, settings } = await run.putBack(written, options);
  if (paths.length === 0) return { snapshot: written, verdicts };

  const restored = await judge(snapshot);
  // A new row in a table of cases is a new test too, and only the runner can count it.
  const hadMore =
    testsIn(restored) > 0 && testsIn(verdicts) > testsIn(restored) && !restored.some(({ lost: still }) => still);
  const putBack = {
    ...{ paths, settings, why: describeLost(lost), written: written.commit, restored: snapshot.commit },
    dropped: dropped.length === 0 && hadMore ? paths : dropped,
  };
  return { snapshot, verdicts: restored, putBack };
}

/** For the next brief. */
export function describePutBack({ paths, why, written, restored }: PutBack): string {
  const version = `\`git diff ${restored.slice(0, 12)} ${written.slice(0, 12)}\` shows what was taken out.`;
  return `${listed(paths, 5)} ${paths.length === 1 ? "was" : "were"} put back, because ${why}, and no reason was given. ${version} ${HOW_TO_ASK}`;
}

/**
 * The paths whose putting back leaves the work unfinished. Under `proof: checks` only a dropped test does, since the
 * checks are the whole goal. Under `proof: none` any setting that went back may have been the goal itself.
 */
export function droppedFrom(work: Work, putBack: PutBack | undefined, proof: Proof): string[] {
  const unseen = proof === "none" ? union(putBack?.settings ?? [], work.tampered) : (work.withheld ?? []);
  return union(putBack?.dropped ?? [], proof === "checks" ? [] : unseen);
}

export function passesIn(verdicts: Verdict[]): number {
  return verdicts.reduce((sum, { tests }) => sum + (tests?.passed ?? 0), 0);
}

function testsIn(verdicts: Verdict[]): number {
  return passesIn(verdicts) + verdicts.reduce((sum, { tests }) => sum + (tests?.failed ?? 0), 0);
}

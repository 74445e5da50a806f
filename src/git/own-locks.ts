/**
 * A git that is killed leaves its lock files in the user's repository. pawl notes which ones a command is about to take,
 * so that it can later tell those from the locks of any other git.
 */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { HostResult } from "../sandbox/host.ts";
import { lookAt, writeWhole } from "./files.ts";

interface LockRecord {
  locks: string[];
  /** In milliseconds. A lock that was made later than this after the note is another program's. */
  within: number;
}

/** git takes the locks of the index and of a ref as soon as it starts. */
const AT_ONCE = 2000;

/** The locks that changing these refs takes, in either of git's formats. */
export function refLocks(gitDir: string, refs: string[]): string[] {
  return [...refs, "reftable/tables.list"].map((name) => join(gitDir, `${name}.lock`));
}

export async function notingLocks(
  note: string,
  { locks, within = AT_ONCE }: Pick<LockRecord, "locks"> & Partial<LockRecord>,
  command: () => Promise<HostResult>,
): Promise<HostResult> {
  clearOwnLocks(note);
  writeWhole(note, JSON.stringify({ locks: locks.filter((lock) => !existsSync(lock)), within } satisfies LockRecord));
  const result = await command();
  // A status above 128 means that git alone was killed.
  if (result.code > 128) clearOwnLocks(note);
  else rmSync(note, { force: true });
  return result;
}

/** Removes the locks that the noted command left, if it never ended. */
export function clearOwnLocks(note: string): void {
  const noted = lookAt(note)?.mtimeMs;
  if (noted === undefined) return;
  const { locks, within } = JSON.parse(readFileSync(note, "utf8")) as LockRecord;
  for (const lock of locks) {
    const stats = lookAt(lock);
    if (stats && (stats.birthtimeMs || stats.mtimeMs) - noted <= within) rmSync(lock, { force: true });
  }
  rmSync(note, { force: true });
}

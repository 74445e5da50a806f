/**
 * A lock is an exclusive transaction on an empty database. The system drops it when its holder dies, so there is no
 * stale lock to clear and no process id to trust.
 */
import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";

const BUSY = /locked|busy/i;

/** Returns the function that releases it, or nothing if it is still held after `wait` milliseconds. */
export function tryLock(file: string, wait = 0): (() => void) | undefined {
  const db = new DatabaseSync(file);
  try {
    db.exec(`PRAGMA busy_timeout = ${wait}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`);
    return () => db.close();
  } catch (error) {
    db.close();
    if (BUSY.test(String(error))) return undefined;
    throw error;
  }
}

/** Waits for the lock, whichever process has it. */
export async function whileLocked<Result>(
  file: string,
  task: () => Result | Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  mkdirSync(dirname(file), { recursive: true });
  for (;;) {
    const release = tryLock(file);
    if (!release) {
      await setTimeout(10 + Math.random() * 40, undefined, { signal });
      continue;
    }
    try {
      return await task();
    } finally {
      release();
    }
  }
}

export function isLocked(file: string): boolean {
  if (!existsSync(file)) return false;
  const db = new DatabaseSync(file, { readOnly: true });
  try {
    db.exec("PRAGMA busy_timeout = 0; SELECT count(*) FROM sqlite_master");
    return false;
  } catch (error) {
    if (BUSY.test(String(error))) return true;
    throw error;
  } finally {
    db.close();
  }
}

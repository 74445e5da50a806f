import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

const BUSY = /locked|busy/i;

/**
 * The right to drive a run: an exclusive lock on an empty database. The system drops it when its holder
 * dies, so there is no stale lock to clear and no process id to trust. Returns the function that releases it.
 */
export function lock(dir: string): (() => void) | undefined {
  const db = new DatabaseSync(join(dir, "driver.lock"));
  try {
    // The wait outlasts anyone who is only looking.
    db.exec("PRAGMA busy_timeout = 500; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => db.close();
  } catch (error) {
    db.close();
    if (BUSY.test(String(error))) return undefined;
    throw error;
  }
}

export function isDriven(dir: string): boolean {
  if (!existsSync(join(dir, "driver.lock"))) return false;
  const db = new DatabaseSync(join(dir, "driver.lock"), { readOnly: true });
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

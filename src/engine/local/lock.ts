import { join } from "node:path";
import { isLocked, tryLock } from "../../git/lock.ts";

/** Takes the lock for driving a run, and returns the function that releases it. It waits out a process that only tests the lock. */
export function lock(dir: string): (() => void) | undefined {
  return tryLock(join(dir, "driver.lock"), 500);
}

export function isDriven(dir: string): boolean {
  return isLocked(join(dir, "driver.lock"));
}

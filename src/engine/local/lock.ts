import { join } from "node:path";
import { isLocked, tryLock } from "../../git/lock.ts";

/** The right to drive a run. Returns the function that releases it. The wait outlasts anyone who is only looking. */
export function lock(dir: string): (() => void) | undefined {
  return tryLock(join(dir, "driver.lock"), 500);
}

export function isDriven(dir: string): boolean {
  return isLocked(join(dir, "driver.lock"));
}

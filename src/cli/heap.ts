import { setFlagsFromString } from "node:v8";

/**
 * pawl mostly waits for other processes. Left alone, V8 grows its young generation by some 25 MB to no purpose.
 * Only long-lived commands call this: a changed flag makes Node compile each of its own modules afresh.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}

import { setFlagsFromString } from "node:v8";

/** In milliseconds. By then Node's own modules are loaded, each of which a changed flag would make it compile afresh. */
const AFTER = 50;

/** pawl mostly waits for other processes. Left alone, V8 grows its young generation by some 25 MB to no purpose. */
export function limitHeapGrowth(): void {
  setTimeout(() => setFlagsFromString("--semi-space-growth-factor=1"), AFTER).unref();
}

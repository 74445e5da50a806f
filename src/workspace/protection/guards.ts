import type { Guard } from "./guard.ts";

/** One line for each kind of file that is protected in part. */
export const GUARDS: Guard[] = [];

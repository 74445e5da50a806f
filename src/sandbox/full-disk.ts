/** Tells when a disk is full. SQLite and git do not always say that this is why they failed. */
import { type Space, spaceAt } from "./usage.ts";

/** In bytes. A file system may refuse writes while it still has a few blocks. */
const ALL_BUT_NOTHING = 256 * 1024;
/** In bytes. A process could fill this much, and free it again, between two of pawl's looks. */
const LITTLE = 256 * 1024 ** 2;

export function isFull({ used, free }: Space): boolean {
  return used > 0 && free < ALL_BUT_NOTHING;
}

export function isNearlyFull({ used, free }: Space): boolean {
  return used > 0 && free < LITTLE;
}

/** An error's message, with a likely cause if the disk that holds one of these paths is full. */
export function withFullDisk(message: string, paths: string[]): string {
  return paths.map(spaceAt).some(isFull) && !message.includes("the disk is full")
    ? `the disk is full (${message})`
    : message;
}

/** Tells when a disk is full. SQLite and git do not always say that this is why they failed. */
import { spaceAt } from "./usage.ts";

/** In bytes. A file system may refuse writes while it still has a few blocks. */
const ALL_BUT_NOTHING = 256 * 1024;

export function isFull(path: string): boolean {
  const { used, free } = spaceAt(path);
  return used > 0 && free < ALL_BUT_NOTHING;
}

/** An error's message, with a likely cause if the disk that holds one of these paths is full. */
export function withFullDisk(message: string, paths: string[]): string {
  return paths.some(isFull) && !message.includes("the disk is full") ? `the disk is full (${message})` : message;
}

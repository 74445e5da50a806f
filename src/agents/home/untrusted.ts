import { closeSync, constants, fstatSync, openSync, realpathSync } from "node:fs";
import { join } from "node:path";

/**
 * Uses a file in a home that a session controls, if it is a plain file there. The session could have put a pipe in
 * its place, or a link to something of the user's that only pawl can reach.
 */
export function withPlainFile<T>(home: string, path: string, use: (fd: number, size: number) => T): T | undefined {
  let fd: number;
  try {
    const expected = join(realpathSync(home), path);
    if (realpathSync(expected) !== expected) return undefined;
    fd = openSync(expected, constants.O_RDWR | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    return undefined;
  }
  try {
    const stats = fstatSync(fd);
    return stats.isFile() && stats.nlink === 1 ? use(fd, stats.size) : undefined;
  } finally {
    closeSync(fd);
  }
}

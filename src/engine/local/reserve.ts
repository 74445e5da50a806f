/** Room that a run holds from before it starts until it stops, so that the stop can be recorded on a full disk. */
import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SIZE = 256 * 1024;

export function holdReserve(runFolder: string): void {
  writeFileSync(join(runFolder, "reserve"), randomBytes(SIZE));
}

export function releaseReserve(runFolder: string): void {
  rmSync(join(runFolder, "reserve"), { force: true });
}

import { lstatSync, mkdtempSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

let swept = false;

/** A new folder in the system's temporary one. It is named for this process, so that a later pawl can clear up after a kill. */
export function temporaryFolder(): string {
  // In another container that shares the folder, the same number means another process.
  const space = process.platform === "linux" ? readlinkSync("/proc/self/ns/pid").replace(/\D/g, "") : "0";
  const prefix = `pawl-${Number(space).toString(36)}-`;
  if (!swept) for (const name of readdirSync(tmpdir())) if (name.startsWith(prefix)) removeIfOrphaned(name);
  swept = true;
  return mkdtempSync(join(tmpdir(), `${prefix}${process.pid}-`));
}

function removeIfOrphaned(name: string): void {
  const path = join(tmpdir(), name);
  try {
    if (lstatSync(path).uid === process.getuid?.() && !isAlive(Number(name.split("-")[2])))
      rmSync(path, { recursive: true, force: true });
  } catch {
    // Another pawl is clearing it up too.
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

import { readdirSync, readFileSync } from "node:fs";

/** The ids of the live processes whose command line holds `marker`, which a test made up. It ends none. */
export function processesWith(marker: string): string[] {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  });
}

/** A long time to sleep, that no other process on the machine is sleeping for. */
export function uniqueSeconds(): string {
  return `300.${process.pid}${Date.now() % 1e6}`;
}

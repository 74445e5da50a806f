import { readdirSync, readFileSync } from "node:fs";
import { SPARE } from "./launcher.ts";

const CLOSE_ON_EXEC = 0o2000000;

/** The descriptors that pawl itself inherited and Node would pass on to a child unasked. */
export function inheritedDescriptors(): number[] {
  return readdirSync("/proc/self/fd")
    .map(Number)
    .filter((fd) => fd > 2 && survivesExec(fd));
}

/** Puts an idle socket in place of each descriptor that would leak in. On macOS, Node closes them itself. */
export function coverInherited(): ("pipe" | "ignore")[] {
  const inherited = process.platform === "linux" ? inheritedDescriptors() : [];
  const length = Math.max(SPARE, ...inherited) - SPARE;
  return Array.from({ length }, (_, index) => (inherited.includes(SPARE + 1 + index) ? "pipe" : "ignore"));
}

function survivesExec(fd: number): boolean {
  try {
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, "utf8"))?.[1] ?? "0";
    return (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
  } catch {
    return false;
  }
}

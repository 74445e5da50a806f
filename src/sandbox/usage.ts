/** Measures what a process uses, with all that it started. */
import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { lstat, opendir } from "node:fs/promises";
import { join } from "node:path";
import { runOnHost } from "./host.ts";

export interface Process {
  pid: number;
  parent: number;
  group: number;
  /** In bytes, counting in full what it shares with others. */
  resident: number;
}

const isLinux = process.platform === "linux";

/** A process, its group, and all their descendants. */
export async function familyOf(pid: number): Promise<Process[]> {
  const all = isLinux ? fromProc() : await fromPs();
  const children = new Map<number, Process[]>();
  for (const one of all)
    children
      .set(one.parent, children.get(one.parent) ?? [])
      .get(one.parent)
      ?.push(one);
  const family = new Set(all.filter((one) => one.pid === pid || one.group === pid));
  for (const member of family) for (const child of children.get(member.pid) ?? []) family.add(child);
  return [...family];
}

function fromProc(): Process[] {
  return readdirSync("/proc").flatMap((name) => {
    const status = /^\d/.test(name) ? readProc(`${name}/status`) : "";
    const [parent, group] = [numberAfter("PPid", status), numberAfter("NSpgid", status)];
    return status ? { pid: Number(name), parent, group, resident: 1024 * numberAfter("VmRSS", status) } : [];
  });
}

async function fromPs(): Promise<Process[]> {
  const { stdout } = await runOnHost("/bin/ps", ["-A", "-o", "pid=,ppid=,pgid=,rss="]);
  return `${stdout}`.split("\n").flatMap((line) => {
    const [pid, parent = 0, group = 0, kilobytes = 0] = line.trim().split(/\s+/).map(Number);
    return pid ? { pid, parent, group, resident: 1024 * kilobytes } : [];
  });
}

/** Their memory with each shared page counted once. That is slow to find out. */
export function exactMemoryOf(family: Process[]): number {
  const shareOf = ({ pid, resident }: Process): number =>
    isLinux ? 1024 * numberAfter("Pss", readProc(`${pid}/smaps_rollup`)) : resident;
  return family.reduce((sum, member) => sum + shareOf(member), 0);
}

/** How many threads the machine has. It is quick to ask, and is 0 where the system does not say. */
export function threadsOnMachine(): number {
  return Number(/\/(\d+)/.exec(readProc("loadavg"))?.[1] ?? 0);
}

/** The bytes in use, and the bytes that are free, on the file system that holds a path. */
export function spaceAt(path: string): Space {
  try {
    const { blocks, bfree, bavail, bsize } = statfsSync(path);
    return { used: (blocks - bfree) * bsize, free: bavail * bsize };
  } catch {
    return { used: 0, free: 0 };
  }
}

/** The room taken by the files under a folder that have changed since a moment. */
export async function writtenSince(since: number, path: string): Promise<number> {
  try {
    const stats = await lstat(path);
    let bytes = stats.ctimeMs >= since ? stats.blocks * 512 : 0;
    if (stats.isDirectory())
      for await (const { name } of await opendir(path)) bytes += await writtenSince(since, join(path, name));
    return bytes;
  } catch {
    return 0;
  }
}

/** It is empty for a process that has ended meanwhile. */
function readProc(name: string): string {
  try {
    return readFileSync(`/proc/${name}`, "latin1");
  } catch {
    return "";
  }
}

function numberAfter(field: string, text: string): number {
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(text)?.[1] ?? 0);
}

/** In bytes. Both are 0 for a disk that cannot be asked. */
export interface Space {
  used: number;
  free: number;
}

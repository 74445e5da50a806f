/**
 * Ends a step that uses too much memory, disk or too many processes. An ordinary user often cannot set kernel limits on
 * a group of processes, so pawl polls the machine's totals, and measures the step itself when they move.
 */
import { freemem, totalmem } from "node:os";
import { setTimeout } from "node:timers/promises";
import type { SandboxSettings } from "../sdk/settings.ts";
import { amountOf, formatSize } from "../sdk/size.ts";
import { layerMounts } from "./bubblewrap/layers.ts";
import { isFull } from "./full-disk.ts";
import { inside } from "./places.ts";
import type { Bounds, Child, Policy, Sandbox } from "./sandbox.ts";
import { exactMemoryOf, familyOf, type Process, type Space, spaceAt, threadsOnMachine, writtenSince } from "./usage.ts";

const POLL_EVERY = 50;
const MEASURE_EVERY = 2000;
const USUAL_PROCESSES = 2000;
const LEAST_DISK = 100 * 1024 ** 2;
const NO_ROOM = "the disk was full, so what it wrote may be cut short, and is not kept";
/** In bubblewrap, these are held in memory. */
const SCRATCH = ["/tmp", "/var/tmp", "/run", "/dev"];

export function boundsOf({ memory, disk, processes = USUAL_PROCESSES }: SandboxSettings): Bounds {
  const machine = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return {
    memory: amountOf(memory ?? Math.floor(machine * 0.75)),
    processes: amountOf(processes),
    disk: disk === undefined ? undefined : amountOf(disk),
  };
}

/** A generous limit for the kernel, which counts threads too. It stops a fork bomb that is faster than pawl's polling. */
export function mostThreads({ bounds }: Policy): number | undefined {
  return bounds && Number.isFinite(bounds.processes) ? 8 * Math.max(bounds.processes, USUAL_PROCESSES) : undefined;
}

/** The same sandbox, holding each process to its policy's bounds. */
export function bounded(sandbox: Sandbox): Sandbox {
  return {
    ...sandbox,
    async start(argv, policy) {
      const watch = policy.bounds && new Watch(sandbox, policy, policy.bounds);
      const child = await sandbox.start(argv, policy);
      return watch && child.pid ? watch.over(child, child.pid) : child;
    },
  };
}

/** The machine's free memory, threads and free disk at one moment. */
interface Totals {
  time: number;
  free: number;
  threads: number;
  space: number;
}

function totalsWith({ free }: Space): Totals {
  return { time: Date.now(), free: freemem(), threads: threadsOnMachine(), space: free };
}

class Watch {
  readonly #policy: Policy;
  readonly #bounds: Required<Pick<Bounds, "memory" | "disk" | "processes">>;
  readonly #scratch: string[];
  /** File times come from a coarser clock. */
  readonly #began = Date.now() - 20;
  readonly #freeAtStart: number;
  /** Unset where it writes to memory, or the disk seemed full from the start, as it may while root can still write. */
  readonly #needsRoom: boolean;
  #measured: Totals;

  constructor({ kind, discardsWrites }: Sandbox, policy: Policy, bounds: Bounds) {
    this.#policy = policy;
    const space = spaceAt(policy.tree);
    this.#freeAtStart = space.free;
    this.#bounds = { ...bounds, disk: bounds.disk ?? Math.max(LEAST_DISK, this.#freeAtStart / 2) };
    const discarded = discardsWrites && policy.writes === "discarded" ? overlaysOf(policy) : [];
    this.#needsRoom = discarded.length === 0 && !isFull(space);
    this.#scratch =
      kind === "bubblewrap" ? [...SCRATCH.filter((path) => !policy.write.includes(path)), ...discarded] : [];
    this.#measured = totalsWith(space);
  }

  over(child: Child, pid: number): Child {
    const ended = new AbortController();
    let overran: string | undefined;
    const watch = async (): Promise<void> => {
      while (!overran) {
        await setTimeout(POLL_EVERY, undefined, { signal: ended.signal });
        const space = spaceAt(this.#policy.tree);
        overran = this.#lackOfRoom(space) ?? (this.#isDue(space) ? await this.#measure(pid) : undefined);
      }
      child.kill();
    };
    watch().catch(() => {});
    const { stdin, stdout, stderr } = child;
    const exit = child.exit.then((how) => {
      ended.abort();
      overran ??= this.#lackOfRoom(spaceAt(this.#policy.tree));
      return { ...how, ...(overran && { overran }) };
    });
    return { pid, stdin, stdout, stderr, exit, interrupt: () => child.interrupt(), kill: () => child.kill() };
  }

  #lackOfRoom(space: Space): string | undefined {
    if (!this.#needsRoom || !isFull(space)) return undefined;
    this.#policy.bounds?.onDiskFull?.();
    return NO_ROOM;
  }

  /** Whether the machine has lost a tenth of any bound since the last measurement. */
  #isDue(space: Space): boolean {
    const [then, now, { memory, disk, processes }] = [this.#measured, totalsWith(space), this.#bounds];
    const isDue =
      now.time - then.time >= MEASURE_EVERY ||
      then.free - now.free >= Math.min(memory, disk) / 10 ||
      now.threads - then.threads >= processes / 10 ||
      then.space - now.space >= disk / 10;
    if (isDue) this.#measured = now;
    return isDue;
  }

  async #measure(pid: number): Promise<string | undefined> {
    const { memory, disk, processes } = this.#bounds;
    const family = await familyOf(pid);
    if (family.length > processes)
      return limitMessage(`had more than ${processes} processes`, "processes", 2 * processes);

    const scratch = this.#scratchOf(family, pid);
    const roughly = family.reduce((sum, { resident }) => sum + resident, scratch);
    if (roughly > memory && exactMemoryOf(family) + scratch > memory)
      return limitMessage(`used more than ${formatSize(memory)} of memory`, "memory", formatSize(2 * memory));

    // Other programs write to the same disk, so what it has lost is only a reason to count.
    if (scratch + this.#freeAtStart - this.#measured.space <= disk || scratch + (await this.#written()) <= disk)
      return undefined;
    this.#policy.bounds?.onPastDiskLimit?.();
    return limitMessage(`wrote more than ${formatSize(disk)}`, "disk", formatSize(2 * disk));
  }

  /** bubblewrap itself is outside, and its child is the first process inside. That one starts nothing until its mounts are made. */
  #scratchOf(family: Process[], pid: number): number {
    const first = family.find(({ parent }) => parent === pid);
    if (!first || !family.some(({ parent }) => parent === first.pid)) return 0;
    return this.#scratch.reduce((sum, path) => sum + spaceAt(`/proc/${first.pid}/root${path}`).used, 0);
  }

  async #written(): Promise<number> {
    const { tree, home, shares, inserts, write } = this.#policy;
    const lent = [...shares, ...inserts].filter(({ writable }) => writable).map(({ path }) => path);
    let bytes = 0;
    for (const folder of new Set([tree, home, ...lent, ...write])) bytes += await writtenSince(this.#began, folder);
    return bytes;
  }
}

/** Where the tree, the home and each layer in them appear. Each has a file system of its own for discarded writes. */
function overlaysOf(policy: Policy): string[] {
  return (["tree", "home"] as const).flatMap((name) => {
    const place = { path: policy[name], at: inside(name) };
    return [place, ...layerMounts(policy.layers ?? [], place, "discarded")].map(({ at }) => at);
  });
}

function limitMessage(what: string, key: keyof SandboxSettings, raised: string | number): string {
  return `it ${what}, which is the limit, and was ended. To raise it: sandbox: { ${key}: ${`${raised}`.replace(" ", "")} }`;
}

import { closeSync, constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { runOnHost } from "./host.ts";
import { temporaryFolder } from "./temporary.ts";

/**
 * A real pipe. What Node calls a pipe is a socket, which Linux cannot open by name, so that
 * `echo failed > /dev/stderr` would fail under pawl and nowhere else.
 */
export interface Pipe {
  /** The descriptor to hand to a child. */
  writeEnd: number;
  /** Call once the child has its copy of `writeEnd`. */
  read(): Socket;
}

/** Making pipes takes a process, so they are made several at a time, and more for a run that has used up the first. */
const BATCH = { first: 16, later: 48 };
let batch = BATCH.first;
const spare: Pipe[] = [];

/** Undefined where a socket has to do: on macOS, which opens one by name, or when no pipe can be made. */
export async function takePipe(): Promise<Pipe | undefined> {
  if (process.platform === "linux" && spare.length === 0) await refill().catch(() => {});
  return spare.pop();
}

async function refill(): Promise<void> {
  const folder = temporaryFolder();
  try {
    const paths = Array.from({ length: batch }, (_, index) => join(folder, `${index}`));
    batch = BATCH.later;
    await runOnHost("mkfifo", paths, { env: { PATH: "/usr/bin:/bin" } });
    for (const path of paths) spare.push(open(path));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function open(path: string): Pipe {
  const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(path, constants.O_WRONLY);
  return {
    writeEnd,
    read() {
      closeSync(writeEnd);
      return new Socket({ fd: readEnd, readable: true, writable: false });
    },
  };
}

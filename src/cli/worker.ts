import { resolve } from "node:path";
import { serve } from "../engine/temporal/worker/worker.ts";
import { real } from "../sandbox/paths.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { count, inert } from "../sdk/words.ts";
import { limitHeapGrowth } from "./heap.ts";
import { interruption, print } from "./terminal.ts";

interface Options {
  allowRead?: string[];
  allowWrite?: string[];
  allowUnconfined?: boolean;
  sessions?: string;
}

export async function worker({
  allowRead = [],
  allowWrite = [],
  allowUnconfined = false,
  sessions = "4",
}: Options): Promise<number> {
  if (!/^[1-9]\d{0,2}$/.test(sessions))
    throw new UsageError(`--sessions must be a number from 1 to 999 (found ${sessions})`);
  const allowed = {
    read: existing("--allow-read", allowRead),
    write: existing("--allow-write", allowWrite),
    unconfined: allowUnconfined,
  };
  limitHeapGrowth();
  await serve({
    env: process.env,
    allowed,
    sessions: Number(sessions),
    signal: interruption(),
    onReady: ({ queue, address, namespace }) =>
      print(
        inert(
          `Serving the queue "${queue}" in ${namespace} at ${address}, ${count(Number(sessions), "session")} at a time.`,
        ),
      ),
    onStep: (text) => print(inert(text)),
  });
  return 0;
}

function existing(flag: string, paths: string[]): string[] {
  return paths.map((path) => {
    const found = path ? real(resolve(path)) : undefined;
    if (!found) throw new UsageError(`${flag} names "${path}", which does not exist. Create it, or leave it out.`);
    return found;
  });
}

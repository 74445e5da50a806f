import type { StoredRun } from "../engine/stored-run.ts";

/** Asks a run to stop now, or before its next session. False if nothing is driving it. */
export async function ask(run: StoredRun, type: "stop" | "pause"): Promise<boolean> {
  if (!run.live) return false;
  run.journal.post({ type });
  await send(run);
  return true;
}

/** Passes the inbox's messages on to Temporal, if the run is there, and throws if they did not arrive. */
export async function send(run: StoredRun): Promise<void> {
  await run.sync();
  if (!run.away || (await run.link()).sent >= (run.journal.unread().at(-1)?.id ?? 0)) return;
  throw new Error(`${run.trouble}. The message is kept, and goes with the next: pawl status ${run.name}`);
}

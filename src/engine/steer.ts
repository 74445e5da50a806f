import type { StoredRun } from "./stored-run.ts";

/** Asks a run to stop now, or before its next session. False if nothing is driving it. */
export async function ask(run: StoredRun, type: "stop" | "pause"): Promise<boolean> {
  if (!run.live) return false;
  run.journal.post({ type });
  await run.sync();
  return true;
}

import type { Entry, Stop } from "../effects/events.ts";
import type { DriveOptions } from "../engine/drive.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { reportOf } from "../view/report/report.ts";
import { Notifier } from "./notifier.ts";

/** Drives a run with what every way in owes it: its notices sent, and a report for its pull request. */
export async function attended(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  options: DriveOptions,
  drive: (options: DriveOptions) => Promise<Stop>,
): Promise<Stop> {
  const notifier = new Notifier(run, env, options.log ?? console.error);
  const onEntry = (entry: Entry): void => {
    options.onEntry?.(entry);
    notifier.onEntry(entry);
  };
  try {
    return await drive({ ...options, onEntry, report: (ending) => reportOf(run, env, ending) });
  } finally {
    await notifier.settled();
  }
}

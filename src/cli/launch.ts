/** How the commands that start or resume a run drive it: on this terminal, or in the background. */
import type { Flags } from "../config/flags.ts";
import type { DriveOptions } from "../engine/drive-options.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { agentsOn } from "../engine/terms.ts";
import type { Stop } from "../journal/events.ts";
import { resumeInBackground } from "../runs/background.ts";
import type { createRun } from "../runs/create.ts";
import { type Amend, startRun } from "../runs/drive.ts";
import { supervise } from "../ui/supervise.ts";
import { comparisonLines, comparisonOf } from "../ui/view/report/comparison.ts";
import { EXIT_CODES, statusOf } from "../ui/view/status.ts";
import { limitHeapGrowth } from "./heap.ts";
import { Progress } from "./progress.ts";
import { interruption, isInteractive, print, printJson } from "./terminal.ts";

export interface RunOptions extends Flags {
  json?: boolean;
  plain?: boolean;
  wait?: boolean;
  detach?: boolean;
  /** Once the run is satisfied, stay with its pull request. */
  follow?: boolean;
}

type Created = Awaited<ReturnType<typeof createRun>>;

/** Drives a run that has just been made, here or in the background. */
export function launch(created: Created, options: RunOptions): Promise<number> {
  // With no agent that can start, the run is about to stop, and it should do so where the person sees it.
  if (options.detach && !hasNoAgent(created)) return inBackground(created.run, (settings) => settings, options);
  return inForeground(created.run, options, (driving) => startRun(created.run, created.runContext, driving));
}

function hasNoAgent({ run, runContext }: Created): boolean {
  const agents = run.started.engine ? [] : agentsOn(runContext, run.ledger());
  return agents.length > 0 && agents.every((agent) => "problem" in agent);
}

export function outputOf({ json }: RunOptions): NodeJS.WriteStream {
  return json ? process.stderr : process.stdout;
}

export async function inForeground(
  stored: StoredRun,
  options: RunOptions,
  drive: (options: DriveOptions, progress: Progress) => Promise<Stop>,
): Promise<number> {
  limitHeapGrowth();
  const progress = new Progress(stored, outputOf(options));
  const { onEntry, log, state } = progress;
  const [wait, signal] = [options.wait ?? isInteractive(), interruption()];
  await progress.animate({ dashboard: !options.json && !options.plain });
  const stop = await supervise(stored, process.env, { onEntry, log, wait, signal }, (driving) =>
    drive(driving, progress).finally(() => progress.close()),
  );
  const comparison = await comparisonOf(stored, process.env).finally(() => stored.close());
  if (!state.stop) {
    // The disk had no room for the stop itself.
    state.stop = stop;
    print(progress.narrator.ending(), outputOf(options));
  }
  for (const [label, text] of comparison ? comparisonLines(comparison) : [])
    print(progress.narrator.row(label, text), outputOf(options));
  const followed =
    options.follow && stop.stop === "satisfied"
      ? await (await import("./follow.ts")).followDelivered(stored.name, outputOf(options), signal)
      : undefined;
  if (options.json) printJson({ ...statusOf(state, false), comparison, followed: followed?.ending });
  return followed?.code ?? EXIT_CODES[stop.stop];
}

/** Prints the run's settings here, and returns once another process has taken the run over. */
export async function inBackground(stored: StoredRun, amend: Amend, options: RunOptions): Promise<number> {
  const progress = new Progress(stored, outputOf(options));
  await resumeInBackground(stored, process.env, amend, progress.onEntry, options.follow ? ["--follow"] : []);
  print(
    `Running in the background.  Follow it: pawl log -f ${stored.name}   End it: pawl stop ${stored.name}`,
    outputOf(options),
  );
  if (options.json) printJson(statusOf(progress.state, true));
  return 0;
}

import { applyFlags, type Flags } from "../config/flags.ts";
import { reloaded, specOf } from "../config/spec.ts";
import type { DriveOptions } from "../engine/drive-options.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import type { Repository } from "../git/repository.ts";
import type { Stop } from "../journal/events.ts";
import { resumeInBackground } from "../runs/background.ts";
import { createRun } from "../runs/create.ts";
import { diskCap } from "../runs/disk/cap.ts";
import { resumeRun, startRun } from "../runs/drive.ts";
import { stayAwake } from "../sandbox/background.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { RunSettings } from "../sdk/settings.ts";
import { count, inert, listed, oneLine, quoted } from "../sdk/words.ts";
import { supervise } from "../ui/supervise.ts";
import { stateOf } from "../ui/view/follow.ts";
import { Narrator } from "../ui/view/narrator.ts";
import { comparisonLines, comparisonOf } from "../ui/view/report/comparison.ts";
import { EXIT_CODES, statusOf } from "../ui/view/status.ts";
import { findRun } from "./find-run.ts";
import { limitHeapGrowth } from "./heap.ts";
import { Progress } from "./progress.ts";
import { Cancelled, questions } from "./questions.ts";
import { interruption, isInteractive, painter, print, printJson } from "./terminal.ts";

export interface RunOptions extends Flags {
  json?: boolean;
  plain?: boolean;
  wait?: boolean;
  detach?: boolean;
  reload?: boolean;
  inBackground?: boolean;
}

export async function run(file: string | undefined, options: RunOptions): Promise<number> {
  const { env } = process;
  // A mistyped cap is refused before there is a run.
  diskCap(env);
  const spec = await specOf({ cwd: process.cwd(), env, file, flags: options, offerTests });
  if (!isInteractive()) return launch(await createRun(spec, { env }), options);
  const signal = interruption();
  const onRunning = (command: string): void => print(inert(`Running ${oneLine(command, 100)}...`), process.stderr);
  const created = await createRun(spec, {
    env,
    isCheck: askIsCheck,
    failures: { signal, onRunning, areTheGoal },
  }).catch((error) => {
    throw signal.aborted ? new Cancelled("cancelled") : error;
  });
  return launch(created, options);
}

/** Drives a run that has just been made, here or in the background. */
export function launch(created: Awaited<ReturnType<typeof createRun>>, options: RunOptions): Promise<number> {
  if (options.detach) return inBackground(created.run, (settings) => settings, options);
  return follow(created.run, options, (driving) => startRun(created.run, created.runContext, driving));
}

export async function resume(name: string | undefined, options: RunOptions): Promise<number> {
  const stored = await findRun(name);
  const state = stateOf(stored);
  if (state.stop?.stop === "satisfied") {
    print(new Narrator(state, painter(outputOf(options))).ending(), outputOf(options));
    if (options.json) printJson(statusOf(state, false));
    return 0;
  }
  const reload = options.reload ? await reloaded(stored) : (settings: RunSettings) => settings;
  const amend = (settings: RunSettings): RunSettings => applyFlags(reload(settings), options);
  if (options.detach) return inBackground(stored, amend, options);
  if (options.inBackground) stayAwake(process.env);
  return follow(stored, options, (driving) => resumeRun(stored, process.env, amend, driving));
}

function outputOf({ json }: RunOptions): NodeJS.WriteStream {
  return json ? process.stderr : process.stdout;
}

async function follow(
  stored: StoredRun,
  options: RunOptions,
  drive: (options: DriveOptions) => Promise<Stop>,
): Promise<number> {
  limitHeapGrowth();
  const progress = new Progress(stored, outputOf(options));
  const { onEntry, log, state } = progress;
  const [wait, signal] = [options.wait ?? isInteractive(), interruption()];
  await progress.animate({ dashboard: !options.json && !options.plain });
  const stop = await supervise(stored, process.env, { onEntry, log, wait, signal }, (driving) =>
    drive(driving).finally(() => progress.close()),
  );
  const comparison = await comparisonOf(stored, process.env).finally(() => stored.close());
  if (!state.stop) {
    // The disk had no room for the stop itself.
    state.stop = stop;
    print(progress.narrator.ending(), outputOf(options));
  }
  for (const [label, text] of comparison ? comparisonLines(comparison) : [])
    print(progress.narrator.row(label, text), outputOf(options));
  if (options.json) printJson({ ...statusOf(state, false), comparison });
  return EXIT_CODES[stop.stop];
}

/** Prints the run's settings here, and returns once another process has taken the run over. */
async function inBackground(
  stored: StoredRun,
  amend: (settings: RunSettings) => RunSettings,
  options: RunOptions,
): Promise<number> {
  const progress = new Progress(stored, outputOf(options));
  await resumeInBackground(stored, process.env, amend, progress.onEntry);
  print(
    `Running in the background.  Follow it: pawl log -f ${stored.name}   End it: pawl stop ${stored.name}`,
    outputOf(options),
  );
  if (options.json) printJson(statusOf(progress.state, true));
  return 0;
}

async function askIsCheck(path: string): Promise<boolean> {
  const ask = await questions({ silent: false });
  return !(await ask.confirm(`Both the goal and a check name ${path}. May the agent edit it?`, false));
}

async function areTheGoal(names: string[], failing: number): Promise<boolean> {
  const ask = await questions({ silent: false });
  const shown = listed(
    names.map((name) => oneLine(name, 60)),
    3,
    failing,
  );
  const [fail, them] = failing === 1 ? ["fails", "it"] : ["fail", "them"];
  const question = `${count(failing, "test")} ${fail} already: ${shown}. Is making ${them} pass the goal?`;
  // A run that was started in a terminal and left alone must not wait all night.
  return ask.confirm(question, true, { seconds: 20 });
}

/** Offers the project's own tests as the check. Without a terminal it only suggests them, and never guesses. */
async function offerTests(repository: Repository, dir: string): Promise<{ check: string; setup?: string } | undefined> {
  const { tests, setup, fault } = await (await import("../config/init/survey.ts")).survey(repository, dir);
  if (fault) print(`pawl: ${fault}`, process.stderr);
  if (!tests) return undefined;
  const flags = `--check ${quoted(tests)}${setup ? ` --setup ${quoted(setup)}` : ""}`;
  const ask = await questions({ silent: !isInteractive() });
  if (await ask.confirm(`There is no check. Use the project's tests, with ${flags}?`, isInteractive()))
    return { check: tests, setup };
  throw new UsageError(
    `there is no check, so nothing could say when the goal is met. For the project's tests, add: ${flags}`,
  );
}

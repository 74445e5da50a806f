import { EFFECTS } from "../effects/index.ts";
import { pinnedBundle } from "../engine/bundle.ts";
import type { DriveOptions } from "../engine/drive-options.ts";
import { LocalDriver } from "../engine/local/driver.ts";
import { Housekeeping } from "../engine/local/housekeeping.ts";
import { lock } from "../engine/local/lock.ts";
import { holdReserve } from "../engine/local/reserve.ts";
import { projectGone } from "../engine/moved-project.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { resolveSettings, sandboxFor, termsOf } from "../engine/terms.ts";
import { WorkflowContext } from "../engine/workflow-context.ts";
import type { Stop } from "../journal/events.ts";
import { Recorder } from "../journal/recorder.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { RunSettings } from "../sdk/settings.ts";
import { listed } from "../sdk/words.ts";
import { RunContext } from "../workspace/run-context.ts";
import { compareIncluded, replaceIncluded } from "./included-files.ts";

export type Amend = (settings: RunSettings) => RunSettings;

/** Drives a run that has just been made. */
export function startRun(run: StoredRun, runContext: RunContext, options: DriveOptions): Promise<Stop> {
  return withLock(run, () => drive(run, runContext, new Recorder(run.journal, options.onEntry), options));
}

/** Drives a stopped or crashed run on, under settings that `amend` may change. */
export function resumeRun(run: StoredRun, env: NodeJS.ProcessEnv, amend: Amend, options: DriveOptions): Promise<Stop> {
  return withLock(run, async () => {
    const recorder = new Recorder(run.journal, options.onEntry);
    return drive(run, await reopen(run, recorder, env, amend, options.onEntry), recorder, options);
  });
}

/** Records new settings and prints them, for a run that another process is about to drive. */
export function amendRun(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  amend: Amend,
  onEntry: DriveOptions["onEntry"],
): Promise<void> {
  return withLock(run, async () => {
    const recorder = new Recorder(run.journal, onEntry);
    const runContext = await reopen(run, recorder, env, amend, onEntry);
    onEntry?.({ type: "terms", ...(await termsOf(runContext, recorder.ledger)), seq: 0, time: Date.now() });
  });
}

async function reopen(
  run: StoredRun,
  recorder: Recorder,
  env: NodeJS.ProcessEnv,
  amend: Amend,
  onEntry: DriveOptions["onEntry"],
): Promise<RunContext> {
  const settings = resolveSettings(amend(recorder.ledger.settings), run.started.declared, env, run.started.engine);
  if (!projectGone(run.started)) await refreshIncluded(run, recorder, env, onEntry);
  const runContext = await runContextOf(run, settings, env);
  if (run.started.engine === "temporal") await (await run.link()).reach();
  else holdReserve(run.places.run);
  recorder.append([{ type: "resumed", settings }]);
  return runContext;
}

async function refreshIncluded(
  run: StoredRun,
  recorder: Recorder,
  env: NodeJS.ProcessEnv,
  onEntry: DriveOptions["onEntry"],
): Promise<void> {
  const now = await compareIncluded(run, recorder.ledger.standing.snapshot.commit, env);
  if (now.changed.length === 0) return;
  if (run.started.engine !== "temporal") return replaceIncluded(run, recorder, now);
  const text = `${listed(now.changed)} changed since the start, but on Temporal a run keeps the files that it began with. To use yours: pawl run --from ${run.name}`;
  onEntry?.({ type: "warning", text, seq: 0, time: Date.now() });
}

export async function runContextOf(
  { started, places }: StoredRun,
  settings: RunSettings,
  env: NodeJS.ProcessEnv,
): Promise<RunContext> {
  const { origin } = started;
  const gone = projectGone(started);
  if (gone) throw UsageError.of(gone);
  return new RunContext(started, settings, places, env, await sandboxFor(settings, origin, env, started.engine));
}

/** A run has one driver at a time. */
export async function withLock<Result>(run: StoredRun, task: () => Promise<Result>): Promise<Result> {
  await run.sync();
  if (run.away && run.trouble) throw new UsageError(`${run.name} may still be running: ${run.trouble}`);
  const release = run.away ? undefined : lock(run.places.run);
  if (!release)
    throw new UsageError(
      `${run.name} is running. Follow it with \`pawl log -f ${run.name}\`, or end it with \`pawl stop ${run.name}\`.`,
    );
  try {
    return await task();
  } finally {
    release();
  }
}

async function drive(run: StoredRun, runContext: RunContext, recorder: Recorder, options: DriveOptions): Promise<Stop> {
  const bundle = pinnedBundle(run.places.run, run.started);
  runContext.report = options.report;
  runContext.takeover = options.takeover;
  if (run.started.engine === "temporal") {
    const { driveOnTemporal } = await import("../engine/temporal/client/follow.ts");
    return driveOnTemporal(run, runContext, options);
  }
  const housekeeping = new Housekeeping(runContext, recorder);
  return new LocalDriver({
    ...options,
    housekeeping,
    recorder,
    workflowContext: new WorkflowContext(bundle),
    runContext,
    effects: EFFECTS,
  }).drive();
}

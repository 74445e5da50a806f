import type { Entry, Stop } from "../effects/events.ts";
import { EFFECTS } from "../effects/index.ts";
import { Site } from "../effects/site.ts";
import type { RunSettings } from "../workflow/settings.ts";
import { pinnedBundle } from "./bundle.ts";
import { Caretaker } from "./local/caretaker.ts";
import { Driver, type DriverOptions } from "./local/driver.ts";
import { lock } from "./local/lock.ts";
import { Recorder } from "./local/recorder.ts";
import { projectGone } from "./moved-project.ts";
import { Realm } from "./realm.ts";
import type { StoredRun } from "./stored-run.ts";
import { sandboxFor, settle, termsOf } from "./terms.ts";
import { UsageError } from "./usage-error.ts";

export interface DriveOptions extends Pick<DriverOptions, "wait" | "signal" | "log" | "epochLength"> {
  onEntry?: (entry: Entry) => void;
  /** The body of a pull request. */
  report?: Site["report"];
}

export type Amend = (settings: RunSettings) => RunSettings;

/** Drives a run that has just been made. */
export function startRun(run: StoredRun, site: Site, options: DriveOptions): Promise<Stop> {
  return withLock(run, () => drive(run, site, new Recorder(run.journal, options.onEntry), options));
}

/** Drives a stopped or crashed run on, under settings that `amend` may change. */
export function resumeRun(run: StoredRun, env: NodeJS.ProcessEnv, amend: Amend, options: DriveOptions): Promise<Stop> {
  return withLock(run, async () => {
    const recorder = new Recorder(run.journal, options.onEntry);
    return drive(run, await reopen(run, recorder, env, amend), recorder, options);
  });
}

/** Journals new settings and shows their terms, for a run that another process is about to drive. */
export function amendRun(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  amend: Amend,
  onEntry: DriveOptions["onEntry"],
): Promise<void> {
  return withLock(run, async () => {
    const recorder = new Recorder(run.journal, onEntry);
    const site = await reopen(run, recorder, env, amend);
    onEntry?.({ type: "terms", ...(await termsOf(site, recorder.ledger)), seq: 0, time: Date.now() });
  });
}

async function reopen(run: StoredRun, recorder: Recorder, env: NodeJS.ProcessEnv, amend: Amend): Promise<Site> {
  const settings = settle(amend(recorder.ledger.settings), run.started.declared, env, run.started.engine);
  const site = await siteOf(run, settings, env);
  if (run.started.engine === "temporal") await (await run.link()).reach();
  recorder.append([{ type: "resumed", settings }]);
  return site;
}

export async function siteOf(
  { started, places }: StoredRun,
  settings: RunSettings,
  env: NodeJS.ProcessEnv,
): Promise<Site> {
  const { origin } = started;
  const gone = projectGone(started);
  if (gone) throw UsageError.of(gone);
  return new Site(started, settings, places, env, await sandboxFor(settings, origin, env, started.engine));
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

async function drive(run: StoredRun, site: Site, recorder: Recorder, options: DriveOptions): Promise<Stop> {
  const bundle = pinnedBundle(run.places.run, run.started);
  site.report = options.report;
  if (run.started.engine === "temporal") {
    const { driveOnTemporal } = await import("./temporal/client/follow.ts");
    return driveOnTemporal(run, site, options);
  }
  recorder.append([{ type: "terms", ...(await termsOf(site, recorder.ledger)) }]);
  const caretaker = new Caretaker(site, recorder);
  return new Driver({ ...options, caretaker, recorder, realm: new Realm(bundle), site, effects: EFFECTS }).drive();
}

import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { UsageError } from "../../../sandbox/usage-error.ts";
import { Home } from "../../home.ts";
import { lock } from "../../local/lock.ts";
import { temporal } from "../packages.ts";
import { type TemporalPlace, temporalPlaceOf } from "../place.ts";
import { sessionQueue } from "../protocol.ts";
import { Remote } from "../store/remote.ts";
import { TemporalClient } from "../temporal-client.ts";
import { activitiesOf } from "./activities.ts";
import type { Allowances } from "./allowances.ts";
import { withHeartbeats, workerOptions } from "./runtime.ts";
import { WorkerRuns } from "./worker-runs.ts";

export interface ServeOptions {
  env: NodeJS.ProcessEnv;
  allowed: Allowances;
  /** How many sessions run at once. */
  sessions: number;
  /** Interrupts the steps that are running here, for other workers to take up. */
  signal: AbortSignal;
  onReady(temporalPlace: TemporalPlace): void;
  onStep(text: string): void;
}

/** Slots for checks, merges and the like, beyond one for each session. */
const SPARE_SLOTS = 3;

/** Serves a task queue until the signal. */
export async function serve({ env, allowed, sessions, signal, onReady, onStep }: ServeOptions): Promise<void> {
  const [{ Worker }, temporalPlace] = [await temporal.worker(), await temporalPlaceOf(env)];
  const home = new Home(env).create().path;
  const dir = join(home, "worker");
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const release = lock(dir);
  if (!release) throw new UsageError(`another worker uses ${home}. Give each its own PAWL_HOME, or raise --sessions.`);
  const client = await TemporalClient.to(temporalPlace, dir, env);
  try {
    await reach(client, dir, env);
    const workerRuns = new WorkerRuns(join(dir, "runs"), { home, client, env, allowed });
    const activities = await withHeartbeats((cancellation) => activitiesOf(workerRuns, allowed, cancellation, onStep));
    const common = { ...(await workerOptions(client, env)), activities };
    const workers = [
      await Worker.create({
        ...common,
        taskQueue: temporalPlace.queue,
        workflowsPath: fileURLToPath(new URL("../workflow/workflow.js", import.meta.url)),
        interceptors: { workflowModules: [fileURLToPath(new URL("../workflow/replay-afresh.js", import.meta.url))] },
        // A run's bundle changes the prototypes of its context, so it shares that with no other.
        reuseV8Context: false,
        workflowThreadPoolSize: 1,
        stickyQueueScheduleToStartTimeout: "2s",
        maxConcurrentActivityTaskExecutions: sessions + SPARE_SLOTS,
      }),
      await Worker.create({
        ...common,
        taskQueue: sessionQueue(temporalPlace.queue),
        maxConcurrentActivityTaskExecutions: sessions,
      }),
    ];
    const running = workers.map((worker) => worker.run());
    onReady(temporalPlace);
    await Promise.race([signal.aborted || once(signal, "abort"), ...running]).finally(async () => {
      // Sessions end first, since a worker has to answer for the workflow while they report.
      for (const [index, worker] of [...workers.entries()].reverse()) {
        if (worker.getState() === "RUNNING") worker.shutdown();
        await running[index]?.catch(() => {});
      }
      await common.connection.close();
    });
  } finally {
    await client.close();
    release();
  }
}

/** A worker that cannot reach Temporal or the store says so now, and not in the middle of someone's run. */
async function reach(client: TemporalClient, dir: string, env: NodeJS.ProcessEnv): Promise<void> {
  const remote = new Remote(join(dir, "payloads.git"), client.temporalPlace.store, env);
  await client.reach();
  await remote.create();
  await remote.fetch(["refs/pawl/nothing/*:refs/nothing/*"]).catch((error: Error) => {
    throw UsageError.of({ problem: error.message, fix: "Check PAWL_STORE." });
  });
}

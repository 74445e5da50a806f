import { once } from "node:events";
import { UsageError } from "../../../sandbox/usage-error.ts";
import { temporal } from "../packages.ts";
import { temporalPlaceOf } from "../place.ts";
import type { Ticks } from "../protocol.ts";
import { TemporalClient } from "../temporal-client.ts";
import { withHeartbeats, workerOptions } from "../worker/runtime.ts";

export interface ScheduleOptions extends Ticks {
  id: string;
  cron: string;
  zone: string;
  /** For the payloads that go by the store. */
  dir: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

/** Makes or updates a Temporal Schedule, and does its ticks until the signal. The schedule outlives this process. */
export async function serveSchedule({ id, cron, zone, dir, env, signal, tick }: ScheduleOptions): Promise<void> {
  const [{ Worker }, client] = [await temporal.worker(), await TemporalClient.to(await temporalPlaceOf(env), dir, env)];
  const taskQueue = `${id}-ticks`;
  try {
    await client.reach();
    // Temporal reads a sixth field as the year, and takes seconds only with it.
    await client
      .schedule(id, cron.split(/\s+/).length === 6 ? `${cron} *` : cron, zone, taskQueue)
      .catch((error: Error) => {
        throw new UsageError(`Temporal does not take the schedule "${cron}": ${error.message}`);
      });
    const options = await workerOptions(client, env);
    const worker = await Worker.create({
      ...options,
      taskQueue,
      activities: await withHeartbeats<Ticks>(() => ({ tick })),
    });
    await worker
      .runUntil(async () => signal.aborted || once(signal, "abort"))
      .finally(() => options.connection.close());
  } finally {
    await client.close();
  }
}

import type { NativeConnection, WorkerOptions } from "@temporalio/worker";
import { UsageError } from "../../../sandbox/usage-error.ts";
import { temporal } from "../packages.ts";
import { connectionTo } from "../place.ts";
import type { TemporalClient } from "../temporal-client.ts";

const BEAT = 1000;
let installed = false;

/** What every Temporal worker of pawl's is made with. The caller closes the connection. */
export async function workerOptions(
  client: TemporalClient,
  env: NodeJS.ProcessEnv,
): Promise<Omit<WorkerOptions, "taskQueue"> & { connection: NativeConnection }> {
  const { NativeConnection } = await temporal.worker();
  await quieten(env);
  const { temporalPlace, codec } = client;
  const connection = await NativeConnection.connect(await connectionTo(temporalPlace, env)).catch((error: Error) => {
    throw new UsageError(`Temporal at ${temporalPlace.address} cannot be reached: ${error.message}`);
  });
  return {
    connection,
    namespace: temporalPlace.namespace,
    dataConverter: { payloadCodecs: [codec] },
    // A cancellation comes back with a heartbeat.
    maxHeartbeatThrottleInterval: BEAT,
  };
}

/** The same activities, each with a heartbeat, and a way for one to get its own signal. */
export async function withHeartbeats<Table extends object>(
  make: (cancellation: () => AbortSignal) => Table,
): Promise<Table> {
  const { Context } = await temporal.activity();
  const wrap =
    (activity: (...args: unknown[]) => Promise<unknown>) =>
    (...args: unknown[]): Promise<unknown> => {
      const context = Context.current();
      const timer = setInterval(() => context.heartbeat(), BEAT);
      return activity(...args).finally(() => clearInterval(timer));
    };
  const table = Object.entries(make(() => Context.current().cancellationSignal));
  return Object.fromEntries(table.map(([name, activity]) => [name, wrap(activity)])) as Table;
}

/** pawl handles signals itself, and shows only Temporal's errors unless PAWL_DEBUG is set. */
async function quieten(env: NodeJS.ProcessEnv): Promise<void> {
  if (installed) return;
  installed = true;
  const { Runtime, DefaultLogger } = await temporal.worker();
  const level = env.PAWL_DEBUG ? "INFO" : "ERROR";
  const telemetryOptions = { logging: { filter: { core: level, other: level }, forward: {} } } as const;
  try {
    Runtime.install({ logger: new DefaultLogger(level), shutdownSignals: [], telemetryOptions });
  } catch {
    // The program that uses pawl as a library has a runtime of its own.
  }
}

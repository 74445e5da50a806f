import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { NativeConnectionOptions } from "@temporalio/worker";
import { UsageError } from "../../sandbox/usage-error.ts";
import { temporal } from "./packages.ts";

/** Where a run's Temporal, its workers and its store are. It holds no credential of Temporal's. */
export interface TemporalPlace {
  address: string;
  namespace: string;
  queue: string;
  /** A git remote. */
  store: string;
}

export async function temporalPlaceOf(env: NodeJS.ProcessEnv): Promise<TemporalPlace> {
  const { connectionOptions, namespace = "default" } = await profileOf(env);
  const { address = "localhost:7233" } = connectionOptions;
  const store = env.PAWL_STORE;
  if (!store || store.startsWith("-")) {
    throw new UsageError(
      "PAWL_STORE has to name a git remote that this machine and every worker can push to. Make one with: git init --bare /srv/pawl.git",
    );
  }
  const queue = env.TEMPORAL_TASK_QUEUE || "pawl";
  return { address, namespace, queue, store: existsSync(store) ? resolve(store) : store };
}

/** TLS, the API key and metadata come from the environment each time, and go only to the server that they are for. */
export async function connectionTo(
  { address }: TemporalPlace,
  env: NodeJS.ProcessEnv,
): Promise<NativeConnectionOptions> {
  const { connectionOptions } = await profileOf(env);
  if ((connectionOptions.address ?? address) !== address)
    throw new UsageError(
      `the run is on Temporal at ${address}, not ${connectionOptions.address}. Set TEMPORAL_ADDRESS to it.`,
    );
  return { ...connectionOptions, address };
}

/** Temporal's own conventions: the TEMPORAL_ variables, over a profile in temporal.toml. */
async function profileOf(
  env: NodeJS.ProcessEnv,
): Promise<{ connectionOptions: NativeConnectionOptions; namespace?: string }> {
  const { loadClientConnectConfig } = await temporal.envconfig();
  try {
    return loadClientConnectConfig({ overrideEnvVars: env as Record<string, string> });
  } catch (error) {
    throw new UsageError(`Temporal's connection settings cannot be read: ${(error as Error).message}`);
  }
}

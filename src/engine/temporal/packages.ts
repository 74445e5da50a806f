import { UsageError } from "../../sandbox/usage-error.ts";

const NAMES = ["activity", "client", "envconfig", "worker", "workflow"].map((name) => `@temporalio/${name}`);

/** Temporal's packages are optional peers. Outside workflow/ they are loaded only through here, and only when needed. */
export const temporal = {
  activity: (): Promise<typeof import("@temporalio/activity")> => import("@temporalio/activity").catch(missing),
  client: (): Promise<typeof import("@temporalio/client")> => import("@temporalio/client").catch(missing),
  envconfig: (): Promise<typeof import("@temporalio/envconfig")> => import("@temporalio/envconfig").catch(missing),
  worker: (): Promise<typeof import("@temporalio/worker")> => import("@temporalio/worker").catch(missing),
};

function missing(error: NodeJS.ErrnoException): never {
  if (!error.code?.endsWith("MODULE_NOT_FOUND")) throw error;
  throw new UsageError(
    `the Temporal engine needs packages that are not installed. Install them beside pawl (with -g if it is global): npm install ${NAMES.join(" ")}`,
  );
}

/** The library: the workflow API, and a way to run a workflow from your own program. */

import { attended } from "./attended.ts";
import { applyFlags, type Flags } from "./config/flags.ts";
import { specOf } from "./config/spec.ts";
import type { Entry, Stop } from "./effects/events.ts";
import { createRun } from "./engine/create.ts";
import { type DriveOptions, resumeRun, startRun } from "./engine/drive.ts";
import { Home } from "./engine/home.ts";
import { refuseAgents, reply } from "./engine/replies.ts";
import { send } from "./engine/steer.ts";
import { StoredRun } from "./engine/stored-run.ts";
import { stateOf } from "./view/follow.ts";
import { type Status, statusOf } from "./view/status.ts";
import type { Reply } from "./workflow/protocol.ts";

export { UsageError } from "./engine/usage-error.ts";
export * from "./workflow/index.ts";
export type { Entry, Status };

/** The flags of `pawl run` in camel case, and where and how to run. */
export interface Options extends Flags {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Wait for a person's reply, and do not return `needs_human`. */
  wait?: boolean;
  /** Stops the run. */
  signal?: AbortSignal;
  onEvent?: (event: Entry) => void;
}

/** Like `pawl run FILE`. A workflow is given as a file, because the run pins its code. */
export async function start(file: string | undefined, options: Options = {}): Promise<Status> {
  const { cwd = process.cwd(), env = process.env } = options;
  const { run, site } = await createRun(await specOf({ cwd, env, file, flags: options }), { env });
  return finish(run, () => drive(run, options, (driving) => startRun(run, site, driving)));
}

/** Like `pawl resume RUN`. */
export function resume(name: string, options: Options = {}): Promise<Status> {
  const { env = process.env } = options;
  const run = new StoredRun(new Home(env), name);
  return finish(run, async () => {
    await run.sync();
    if (stateOf(run).stop?.stop === "satisfied") return undefined;
    return drive(run, options, (driving) => resumeRun(run, env, (settings) => applyFlags(settings, options), driving));
  });
}

/** Like `pawl approve`, `pawl reject` and `pawl answer`. The reply is kept at once; the promise is of its reaching Temporal. */
export function respond(
  name: string,
  id: string,
  outcome: Exclude<Reply["outcome"], "expired">,
  text = "",
  env = process.env,
): Promise<void> {
  refuseAgents(env);
  const run = new StoredRun(new Home(env), name);
  try {
    reply(run, id, { outcome, text });
  } catch (error) {
    run.close();
    throw error;
  }
  return send(run).finally(() => run.close());
}

function drive(run: StoredRun, options: Options, task: (driving: DriveOptions) => Promise<Stop>): Promise<Stop> {
  const { wait = false, signal, onEvent, env = process.env } = options;
  return attended(run, env, { wait, signal, onEntry: onEvent, log: console.log }, task);
}

async function finish(run: StoredRun, drive: () => Promise<Stop | undefined>): Promise<Status> {
  try {
    const stop = await drive();
    const state = stateOf(run);
    state.stop ??= stop;
    return statusOf(state, false);
  } finally {
    run.close();
  }
}

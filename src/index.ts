/** The library: the workflow API, and a way to run a workflow from your own program. */

import { applyFlags, type Flags } from "./config/flags.ts";
import { specOf } from "./config/spec.ts";
import type { DriveOptions } from "./engine/drive-options.ts";
import { Home } from "./engine/home.ts";
import { StoredRun } from "./engine/stored-run.ts";
import type { Entry, Stop } from "./journal/events.ts";
import { createRun } from "./runs/create.ts";
import { resumeRun, startRun } from "./runs/drive.ts";
import { refuseAgents, reply } from "./runs/replies.ts";
import { send } from "./runs/steer.ts";
import type { Reply } from "./sdk/protocol.ts";
import { supervise } from "./ui/supervise.ts";
import { stateOf } from "./ui/view/follow.ts";
import { type Status, statusOf } from "./ui/view/status.ts";

export { UsageError } from "./sandbox/usage-error.ts";
export * from "./workflows/index.ts";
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
  const { run, runContext } = await createRun(await specOf({ cwd, env, file, flags: options }), { env });
  return finish(run, () => drive(run, options, (driving) => startRun(run, runContext, driving)));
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
  return supervise(run, env, { wait, signal, onEntry: onEvent, log: console.log }, task);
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

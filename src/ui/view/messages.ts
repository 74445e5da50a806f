import type { StoredRun } from "../../engine/stored-run.ts";
import type { Saying } from "../../journal/events.ts";
import { refuseAgents } from "../../runs/replies.ts";
import { say } from "../../runs/say.ts";
import { send } from "../../runs/steer.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import { inert, listed } from "../../sdk/words.ts";
import type { Arguments } from "../../workflows/arguments.ts";
import { stateOf } from "./follow.ts";
import type { RunState } from "./state.ts";

/** Posts a person's message if some session could still read it, and says which will. */
export async function postMessage(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  saying: Saying,
  { withCommands = true } = {},
): Promise<string> {
  const { keep, unit } = saying;
  const state = steerable(run, env);
  if (unit !== undefined) checkUnit(state, unit);
  say(run, saying);
  await send(run);
  const readers = `${keep ? "Every later session" : "The next session"} of ${inert(unit ?? run.name)}`;
  return `${readers} will read it.${run.live || !withCommands ? "" : ` Go on with: pawl resume ${run.name}`}`;
}

export async function withdrawMessages(run: StoredRun, env: NodeJS.ProcessEnv): Promise<string> {
  steerable(run, env);
  run.journal.post({ type: "unsay" });
  await send(run);
  return `${run.name} has no message left.`;
}

function steerable(run: StoredRun, env: NodeJS.ProcessEnv): RunState {
  refuseAgents(env, "steer a run");
  const state = stateOf(run);
  if (state.stop?.stop === "satisfied")
    throw new UsageError(`${run.name} is satisfied, so no session would read it. Go on: pawl run --from ${run.name}`);
  return state;
}

function checkUnit({ units, started }: RunState, id: string): void {
  if (units.get(id)?.state === "done") throw new UsageError(`${id} has landed, so no session of it would read this.`);
  // A run that has only just begun has not recorded its plan yet.
  const ids = units.size > 0 ? [...units.keys()] : Object.keys((started.args as Arguments | undefined)?.units ?? {});
  if (ids.includes(id)) return;
  const known = ids.length > 0 ? `Its units are ${listed(ids, 10)}.` : "Leave out --unit.";
  throw new UsageError(`${started.run} has no unit "${id}". ${known}`);
}

import { setTimeout } from "node:timers/promises";
import { say as queue } from "../engine/say.ts";
import { send } from "../engine/steer.ts";
import { UsageError } from "../engine/usage-error.ts";
import { stateOf } from "../view/follow.ts";
import type { RunState } from "../view/state.ts";
import type { Arguments } from "../workflow/configured.ts";
import { inert, listed } from "../workflow/words.ts";
import { findRunAmong } from "./find-run.ts";
import { print } from "./terminal.ts";

interface Options {
  run?: string;
  keep?: boolean;
  unit?: string;
  clear?: boolean;
}

const PATIENCE = 3000;

export async function say(words: string[], { run: name, keep, unit, clear }: Options): Promise<number> {
  if (process.env.PAWL_ROLE) throw new UsageError("only a person can steer a run, and this is an agent's session.");
  // Only the first word can name a run, so that a message may mention one.
  const [run, first] = await findRunAmong(words.slice(0, 1), name);
  const text = [...first, ...words.slice(1)].join(" ");
  const state = stateOf(run);
  if (state.stop?.stop === "satisfied")
    throw new UsageError(`${run.name} is satisfied, so no session would read it. Go on: pawl run --from ${run.name}`);
  if (clear && text) throw new UsageError("--clear takes no message. Clear first, and then say the new one.");
  if (clear && (keep || unit !== undefined))
    throw new UsageError(`--clear withdraws every kept and unread message. Leave out ${keep ? "--keep" : "--unit"}.`);
  if (unit !== undefined) checkUnit(state, unit);

  if (clear) run.journal.post({ type: "unsay" });
  else queue(run, { text, keep, unit });
  await send(run);
  // Once the driver has taken it, "the next session" holds to the letter.
  for (const began = Date.now(); run.live && run.journal.unread().length > 0 && Date.now() - began < PATIENCE; )
    await setTimeout(25).then(() => run.sync());

  const readers = `${keep ? "Every later session" : "The next session"} of ${unit === undefined ? run.name : inert(unit)}`;
  const done = clear ? `${run.name} has no message left.` : `${readers} will read it.`;
  print(run.live || clear ? done : `${done} Go on with: pawl resume ${run.name}`);
  return 0;
}

function checkUnit({ units, started }: RunState, id: string): void {
  if (units.get(id)?.state === "done") throw new UsageError(`${id} has landed, so no session of it would read this.`);
  // A run that has only just begun has not recorded its plan yet.
  const ids = units.size > 0 ? [...units.keys()] : Object.keys((started.args as Arguments | undefined)?.units ?? {});
  if (ids.includes(id)) return;
  const known = ids.length > 0 ? `Its units are ${listed(ids, 10)}.` : "Leave out --unit.";
  throw new UsageError(`${started.run} has no unit "${id}". ${known}`);
}

import { setTimeout } from "node:timers/promises";
import { refuseAgents } from "../runs/replies.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { tell, withdraw } from "../ui/view/tell.ts";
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
  const { env } = process;
  refuseAgents(env, "steer a run");
  // Only the first word can name a run, so that a message may mention one.
  const [run, first] = await findRunAmong(words.slice(0, 1), name);
  const text = [...first, ...words.slice(1)].join(" ");
  if (clear && text) throw new UsageError("--clear takes no message. Clear first, and then say the new one.");
  if (clear && (keep || unit !== undefined))
    throw new UsageError(`--clear withdraws every kept and unread message. Leave out ${keep ? "--keep" : "--unit"}.`);

  const done = await (clear ? withdraw(run, env) : tell(run, env, { text, keep, unit }));
  // This waits until the driver has the message, so that the very next session is sure to get it.
  for (const began = Date.now(); run.live && run.journal.unread().length > 0 && Date.now() - began < PATIENCE; )
    await setTimeout(25).then(() => run.sync());
  print(done);
  return 0;
}

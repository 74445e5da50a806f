import { setTimeout } from "node:timers/promises";
import { Narrator } from "../view/narrator.ts";
import { RunState } from "../view/state.ts";
import { findRun } from "./find-run.ts";
import { painter, print, printJson } from "./terminal.ts";

export async function log(
  name: string | undefined,
  { json, follow }: { json?: boolean; follow?: boolean },
): Promise<number> {
  const run = await findRun(name);
  const state = new RunState(run.started);
  const narrator = new Narrator(state, painter(process.stdout));
  for (let seen = 0; ; await setTimeout(200)) {
    const more = follow && run.live;
    for (const entry of run.journal.read(seen)) {
      seen = entry.seq;
      state.apply(entry);
      if (json) printJson(entry);
      else print(narrator.tell(entry));
    }
    if (!more) return 0;
  }
}

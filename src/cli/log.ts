import { EventFormatter } from "../ui/view/event-formatter.ts";
import { follow } from "../ui/view/follow.ts";
import { RunState } from "../ui/view/state.ts";
import { findRun } from "./find-run.ts";
import { painter, print, printJson } from "./terminal.ts";

export async function log(name: string | undefined, options: { json?: boolean; follow?: boolean }): Promise<number> {
  const run = await findRun(name);
  const state = new RunState(run.started);
  const narrator = new EventFormatter(state, painter(process.stdout));
  for await (const { entries, driven } of follow(run, 0)) {
    for (const entry of entries) {
      state.apply(entry);
      if (options.json) printJson(entry);
      else print(narrator.tell(entry));
    }
    if (!options.follow || !driven) break;
  }
  return 0;
}

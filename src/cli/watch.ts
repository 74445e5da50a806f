import { follow } from "../ui/view/follow.ts";
import { findRun } from "./find-run.ts";
import { log } from "./log.ts";
import { Progress } from "./progress.ts";
import { interruption, ownsTerminal } from "./terminal.ts";

export async function watch(name: string | undefined): Promise<number> {
  if (!(await ownsTerminal())) return log(name, { follow: true });
  const run = await findRun(name);
  const leaving = new AbortController();
  const signal = AbortSignal.any([leaving.signal, interruption()]);
  let live = run.live;
  const progress = new Progress(run, process.stdout);
  progress.recall();
  await progress.openDashboard({ live: () => live, leave: () => leaving.abort(), quits: true });
  try {
    for await (const { entries, driven } of follow(run, progress.state.seq, signal)) {
      for (const entry of entries) progress.onEntry(entry);
      live = driven;
    }
  } finally {
    progress.close({ leaveLines: false });
  }
  return 0;
}

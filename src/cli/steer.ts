import { setTimeout } from "node:timers/promises";
import { ask } from "../runs/steer.ts";
import { findRun } from "./find-run.ts";
import { print } from "./terminal.ts";

const PATIENCE = 30_000;

export async function stop(name: string | undefined): Promise<number> {
  const run = await findRun(name);
  if (!(await ask(run, "stop"))) return notRunning(run.name);
  for (const began = Date.now(); run.live && Date.now() - began < PATIENCE; )
    await setTimeout(50).then(() => run.sync());
  print(
    run.live
      ? `${run.name} has been asked to stop, and is still ending its work.`
      : `Stopped ${run.name}. Go on with: pawl resume ${run.name}`,
  );
  return 0;
}

export async function pause(name: string | undefined): Promise<number> {
  const run = await findRun(name);
  if (!(await ask(run, "pause"))) return notRunning(run.name);
  print(`${run.name} will finish what it is doing, and stop before its next session.`);
  return 0;
}

function notRunning(name: string): number {
  print(`${name} is not running.`);
  return 0;
}

import { specOf } from "../config/spec.ts";
import { type Comparison, compareEnvironments } from "../runs/compare-environments.ts";
import { inScratchRun } from "../runs/scratch.ts";
import { interruption, print } from "./terminal.ts";

/** Runs the checks of the project here in the sandbox, and then in the user's own environment. */
export async function compareProject(flags: { sandbox?: string }): Promise<Comparison[]> {
  const spec = await specOf({ cwd: process.cwd(), env: process.env, file: undefined, flags, goalOptional: true });
  print("Running the checks once in the sandbox, and once in your checkout with no sandbox...", process.stderr);
  return inScratchRun(spec, interruption(), (step, run) => compareEnvironments(step, run.started.declared.checks));
}

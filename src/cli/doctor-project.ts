import { type Comparison, compareEnvironments } from "../runs/compare-environments.ts";
import { inScratchRun } from "../runs/scratch.ts";
import { specToJudge } from "./found-checks.ts";
import { interruption, print } from "./terminal.ts";

/** Runs the checks of the project here in the sandbox, and then in the user's own environment. */
export async function compareProject(flags: { sandbox?: string }): Promise<Comparison[]> {
  const spec = await specToJudge(undefined, flags);
  print("Running the checks once in the sandbox, and once in your checkout with no sandbox...", process.stderr);
  return inScratchRun(spec, interruption(), (step, run) => compareEnvironments(step, run.started.declared.checks));
}

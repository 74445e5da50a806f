import type { StoredRun } from "../engine/stored-run.ts";
import { inScratchRun } from "../runs/scratch.ts";
import type { RunSpec } from "../runs/spec.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import type { Step } from "../workspace/step.ts";
import { interruption } from "./terminal.ts";

/** Runs a command that only judges. `command` returns the exit code; Ctrl-C gives that of a stopped run. */
export async function inScratchCommand(
  spec: RunSpec,
  command: (step: Step, run: StoredRun) => Promise<number>,
): Promise<number> {
  const signal = interruption();
  try {
    return await inScratchRun(spec, signal, command);
  } catch (error) {
    if (signal.aborted) return EXIT_CODES.stopped;
    throw error;
  }
}

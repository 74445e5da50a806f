import type { Step } from "../effects/step.ts";
import type { RunSpec } from "../engine/create.ts";
import { inScratchRun } from "../engine/scratch.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { EXIT_CODES } from "../view/status.ts";
import { interruption } from "./terminal.ts";

/** Runs a command that only judges. `command` returns the exit code; Ctrl-C gives that of a stopped run. */
export async function judging(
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

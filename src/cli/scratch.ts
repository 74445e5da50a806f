import type { Step } from "../effects/step.ts";
import { stepAside } from "../engine/aside.ts";
import { createRun, type RunSpec } from "../engine/create.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { EXIT_CODES } from "../view/status.ts";
import { remove } from "../workspace/files.ts";
import { interruption } from "./terminal.ts";

/** Lends a run that has no branch and no driver, and removes it afterwards. `command` returns the exit code. */
export async function inScratchRun(
  spec: RunSpec,
  command: (step: Step, run: StoredRun) => Promise<number>,
): Promise<number> {
  const signal = interruption();
  const { run, site } = await createRun(spec, { env: process.env, scratch: true, isCheck: async () => true });
  try {
    return await command(stepAside(run, site, signal), run);
  } catch (error) {
    if (signal.aborted) return EXIT_CODES.stopped;
    throw error;
  } finally {
    run.close();
    remove(run.places.run);
  }
}

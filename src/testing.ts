/** What `import ... from "pawl/testing"` gives a test. */

import type { Outcome, Script } from "./engine/simulated/script.ts";
import { Simulation } from "./engine/simulated/simulation.ts";
import { workflow } from "./sdk/define.ts";
import type { Body, Workflow } from "./sdk/run.ts";

export type {
  CommandResult,
  Files,
  Finding,
  Outcome,
  Response,
  Script,
  Scripted,
  SessionCue,
  Turn,
} from "./engine/simulated/script.ts";

/** Runs a workflow in this process until it stops, with the script in place of all that is outside it. */
export async function simulate(flow: Workflow | Body, script: Script = {}): Promise<Outcome> {
  return new Simulation(typeof flow === "function" ? workflow(flow) : flow, script).start();
}

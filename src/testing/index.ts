/** What `import ... from "pawl/testing"` gives a test. */
import { type Workflow, workflow } from "../workflow/define.ts";
import type { Body } from "../workflow/run.ts";
import type { Outcome, Script } from "./script.ts";
import { Simulation } from "./simulation.ts";

export type { CommandResult, Files, Finding, Outcome, Response, Script, Scripted, SessionCue, Turn } from "./script.ts";

/** Runs a workflow in this process until it stops, with the script in place of all that is outside it. */
export async function simulate(flow: Workflow | Body, script: Script = {}): Promise<Outcome> {
  return new Simulation(typeof flow === "function" ? workflow(flow) : flow, script).start();
}

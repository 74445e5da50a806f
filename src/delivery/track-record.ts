import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../git/digest.ts";
import { writeWhole } from "../git/files.ts";
import { whileLocked } from "../git/lock.ts";
import type { LapOutcome } from "../sdk/nouns.ts";
import type { RunContext } from "../workspace/run-context.ts";
import type { Step } from "../workspace/step.ts";

/** The parts of a step that adding a lap to the track record needs. */
export interface LapContext {
  key: string;
  runContext: Pick<RunContext, "started" | "places" | "store" | "delivery">;
}

const LAPS = 20;
const MOST_LINES = 200;

/** A role's laps in this project, over all its runs: a line each, with the step that recorded it. */
function fileOf({ runContext }: LapContext, role: string): string {
  return join(runContext.places.project, "laps", digest(role));
}

function linesOf(path: string): string[] {
  // A step that was repeated after a crash wrote its line twice.
  return existsSync(path) ? [...new Set(readFileSync(path, "utf8").split("\n").filter(Boolean))] : [];
}

export async function recordLap(
  step: LapContext,
  { roles = [], outcome, lap }: { roles?: string[]; outcome: LapOutcome; lap: number },
): Promise<void> {
  for (const path of roles.map((role) => fileOf(step, role)))
    await whileLocked(`${path}.turn`, () => {
      appendFileSync(path, `${outcome} ${step.runContext.started.run} ${digest(step.key)}\n`);
      if (lap % MOST_LINES === 1) writeWhole(path, `${linesOf(path).slice(-MOST_LINES).join("\n")}\n`);
    });
}

/** How many of the role's last twenty laps were rolled back. */
export function trackRecord(step: Step, role: string): { laps: number; rolledBack: number } {
  const last = linesOf(fileOf(step, role)).slice(-LAPS);
  return { laps: last.length, rolledBack: last.filter((line) => line.startsWith("rolled_back")).length };
}

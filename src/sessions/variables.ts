import type { Policy } from "../sandbox/sandbox.ts";
import type { Assignment } from "../sdk/unit-state.ts";
import type { RunContext } from "../workspace/run-context.ts";

/** The environment variables that tell a session or a command what it works for, and where its shared folders are. */
export function pawlVariables(
  { started, sandbox }: RunContext,
  { role, lap, unit, shares }: { role: string; lap: number; unit?: Assignment; shares: Policy["shares"] },
): Record<string, string> {
  return {
    PAWL_RUN: started.run,
    PAWL_ROLE: role,
    PAWL_LAP: `${lap}`,
    ...(unit && { PAWL_UNIT: unit.id, PAWL_ATTEMPT: `${unit.attempt}` }),
    ...Object.fromEntries(shares.map(({ name, path }) => [`PAWL_${name.toUpperCase()}`, sandbox.inside(name, path)])),
  };
}

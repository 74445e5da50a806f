import type { Assignment } from "../sdk/unit-state.ts";

/** The environment variables that tell a process which unit and attempt it works for. */
export function unitVariables(unit: Assignment | undefined): Record<string, string> {
  return unit ? { PAWL_UNIT: unit.id, PAWL_ATTEMPT: `${unit.attempt}` } : {};
}

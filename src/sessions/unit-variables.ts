import type { Assignment } from "../sdk/unit-state.ts";

/** What a unit's process is told about its place. */
export function unitVariables(unit: Assignment | undefined): Record<string, string> {
  return unit ? { PAWL_UNIT: unit.id, PAWL_ATTEMPT: `${unit.attempt}` } : {};
}

import type { LoopOptions } from "./loop/plan.ts";
import type { UnitsOptions } from "./units/unit.ts";

/** What pawl.yaml and the flags come to. */
export type Arguments = LoopOptions & UnitsOptions;

export function hasUnits(args: unknown): boolean {
  const { units, split } = (args ?? {}) as Arguments;
  return units !== undefined || split !== undefined;
}

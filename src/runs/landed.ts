import type { StoredRun } from "../engine/stored-run.ts";
import type { Check } from "../sdk/nouns.ts";
import type { Input, UnitOutline } from "../sdk/protocol.ts";
import type { UnitStatus } from "../sdk/unit-state.ts";
import { ownerOf } from "../workflows/units/board.ts";

/** A landed unit, with the checks that it landed by. */
export interface Landed extends Pick<UnitStatus, "provisional" | "unproved"> {
  id: string;
  change: NonNullable<UnitStatus["change"]>;
  checks: Check[];
}

/** A run's plan, and the changes on its branch in the order in which they landed. */
export function unitsOf(run: StoredRun): { landed: Landed[]; plan: Map<string, UnitOutline> } {
  const plan = new Map<string, UnitOutline>();
  const checks = new Map<string, Map<string, Check>>();
  let changes: Omit<Landed, "checks">[] = [];
  for (const entry of run.journal.read()) {
    if (entry.type === "plan") for (const unit of entry.units) plan.set(unit.id, unit);
    if (entry.type === "unit") {
      const { unit: id, change, provisional, unproved, undone } = entry;
      if (undone) changes = changes.filter((other) => other.id !== id);
      if (change) changes.push({ id, change, provisional, unproved });
    }
    if (entry.type !== "result" || entry.name !== "check") continue;
    const { check } = entry.input as Input<"check">;
    const owner = ownerOf(check);
    checks.set(owner, (checks.get(owner) ?? new Map()).set(check.name, check));
  }
  return { plan, landed: changes.map((unit) => ({ ...unit, checks: [...(checks.get(unit.id)?.values() ?? [])] })) };
}

import type { Check } from "../workflow/nouns.ts";
import type { Input, Outline } from "../workflow/protocol.ts";
import { ownerOf } from "../workflow/units/board.ts";
import type { Mark } from "../workflow/units/unit.ts";
import type { StoredRun } from "./stored-run.ts";

/** A landed unit, with the checks that it landed by. */
export interface Landed extends Pick<Mark, "provisional" | "unproved"> {
  id: string;
  change: NonNullable<Mark["change"]>;
  checks: Check[];
}

/** A run's plan, and the changes on its branch in the order in which they landed. */
export function unitsOf(run: StoredRun): { landed: Landed[]; plan: Map<string, Outline> } {
  const plan = new Map<string, Outline>();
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

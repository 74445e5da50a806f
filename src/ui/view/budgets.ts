import { limitsOf } from "../../journal/ledger.ts";
import { limitOf } from "../../sdk/budget.ts";
import type { LimitName } from "../../sdk/limits.ts";
import type { RunState } from "./state.ts";

/** `time` is in milliseconds. */
export interface Budget {
  meter: LimitName;
  used: number;
  limit?: number;
}

const METERS: LimitName[] = ["dollars", "laps", "time", "sessions", "tokens", "toolCalls"];

export function budgetsOf(state: RunState, live: boolean): Budget[] {
  const { settings, laps } = state.ledger;
  // Only a loop is held to the default number of laps.
  const limits = { ...limitsOf(settings), ...(state.units.size > 0 && { laps: settings.limits?.laps }) };
  const used = { ...state.spent(live), laps };
  return METERS.filter((meter) => meter !== "laps" || state.looping).map((meter) => {
    const limit = limitOf(limits, meter);
    return { meter, used: used[meter], limit: Number.isFinite(limit) ? limit : undefined };
  });
}

/** A run's limits as the displays show them. They are those with a flag in `sdk/limits.ts`. */
import { limitsOf } from "../../journal/ledger.ts";
import { limitOf } from "../../sdk/budget.ts";
import {
  DEFAULT_LIMITS,
  LIMITS,
  LIMITS_WITH_FLAGS,
  type Limits,
  type LimitWithFlag,
  LOOP_LIMITS,
  nameInWords,
} from "../../sdk/limits.ts";
import { union } from "../../sdk/lists.ts";
import { count } from "../../sdk/words.ts";
import { hasUnits } from "../../workflows/arguments.ts";
import type { RunState } from "./state.ts";

/** `time` is in milliseconds. */
export interface Budget {
  meter: LimitWithFlag;
  used: number;
  limit?: number;
}

/** The dashboards show these first, and any others in the order of the table. */
const FIRST: LimitWithFlag[] = ["dollars", "laps", "time"];

/** Only a single loop is held to the defaults of a loop's limits. Units have only those that the user set. */
function limitsInForce({ ledger: { settings }, started, units }: RunState): Limits {
  const inUnits = hasUnits(started.args) || units.size > 0;
  const defaults = Object.entries(limitsOf(settings)).filter(([name]) => !(inUnits && LOOP_LIMITS.includes(name)));
  const given = Object.entries(settings.limits ?? {}).filter(([name]) => inUnits && LOOP_LIMITS.includes(name));
  return Object.fromEntries([...defaults, ...given]);
}

function appliesTo({ looping }: RunState): (name: LimitWithFlag) => boolean {
  return (name) => looping || !LOOP_LIMITS.includes(name);
}

export function budgetsOf(state: RunState, live: boolean): Budget[] {
  const limits = limitsInForce(state);
  const used = { ...state.spent(live), laps: state.ledger.laps };
  const meters = union(FIRST, LIMITS_WITH_FLAGS).filter(appliesTo(state));
  return meters.map((meter) => {
    const limit = limitOf(limits, meter);
    return { meter, used: used[meter], limit: Number.isFinite(limit) ? limit : undefined };
  });
}

/** `30 laps, $25, 8h`. */
export function describeLimits(state: RunState): string {
  const limits = limitsInForce(state);
  // Where there are laps, the default limit on sessions is only a backstop, and is not worth naming.
  const { sessions = DEFAULT_LIMITS.sessions } = state.ledger.settings.limits ?? {};
  if (state.looping && sessions === DEFAULT_LIMITS.sessions) limits.sessions = "none";
  const parts = LIMITS_WITH_FLAGS.filter(appliesTo(state)).flatMap((name) => {
    const limit = limits[name];
    if (limit === undefined || limit === "none") return [];
    if (typeof limit === "string") return limit;
    return LIMITS[name].takes === "dollars" ? `$${limit}` : count(limit, nameInWords(name).replace(/s$/, ""));
  });
  return parts.join(", ") || "none";
}

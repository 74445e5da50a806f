import type { UnitOutline } from "../../sdk/protocol.ts";
import type { UnitStatus } from "../../sdk/unit-state.ts";
import { count, listed, oneLine } from "../../sdk/words.ts";

export const MOST_UNITS_SHOWN = 50;
/** The most urgent first. */
export const UNIT_STATES = ["failed", "waiting", "running", "blocked", "pending", "done"] as const;

/** A plan as a person reads it before work starts: each unit, what it waits for, and what it will be judged by. */
export function planLines(units: UnitOutline[], most = MOST_UNITS_SHOWN): string[] {
  const shown = units.slice(0, most);
  const width = Math.min(30, Math.max(0, ...shown.map(({ id }) => id.length)));
  const redUnits = new Set(units.flatMap(({ id, red }) => (red ? id : [])));
  const lines = shown.map(({ id, title, needs, passes, scope, checks, unprotect, red, group, mustBringTests }) => {
    const facts = [
      needs.length > 0 &&
        `needs ${listed(needs.map((need) => (Object.hasOwn(passes, need) ? `${need} for ${oneLine(`${passes[need]}`, 40)}` : need)))}`,
      scope && `in ${listed(scope)}`,
      checks.length > 0
        ? `by ${listed(
            checks.map((run) => oneLine(run, 50)),
            2,
          )}`
        : mustBringTests || red
          ? "must bring tests"
          : needs.some((need) => redUnits.has(need))
            ? "must make those tests pass"
            : "no regressions only",
      unprotect && `may change ${listed(unprotect)}`,
      red && "expected red",
      group && `with ${oneLine(group, 30)}`,
    ];
    return `${id.padEnd(width)}  ${oneLine(title, 70)}  (${facts.filter(Boolean).join("; ")})`;
  });
  return [
    count(units.length, "unit"),
    ...lines,
    ...(units.length > most ? [`and ${units.length - most} more; see pawl plan`] : []),
  ];
}

export function describeUnit({ state, attempts, blockedBy = [], why, proof }: UnitStatus): string {
  if (state === "done")
    return `${count(attempts, "attempt")}, ${proof === "no regressions only" ? proof : `by ${proof}`}`;
  return why ? oneLine(why, 300) : blockedBy.length > 0 ? `by ${listed(blockedBy, 5)}` : "";
}

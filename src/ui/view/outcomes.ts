import type { Entry } from "../../journal/events.ts";
import type { LapOutcome } from "../../sdk/nouns.ts";

/** What became of a lap in the end. One that was kept may never have landed, or have been undone by a rejection. */
export type Fate = LapOutcome | "not_landed" | "undone";

export interface Fated {
  outcome: string;
  unit?: string;
  commit?: string;
}

export const CHANGE_FATES = ["unit", "rewound"] as const;

/** Corrects the laps that an event shows not to be on the branch after all. */
export function correctFates(laps: Fated[], entry: Entry, start: string | undefined): void {
  const becomes = (fate: Fate, some: Fated[]): void => {
    for (const lap of some) if (lap.outcome === "kept") lap.outcome = fate;
  };
  if (entry.type === "unit" && (entry.state === "failed" || entry.state === "blocked"))
    becomes(
      "not_landed",
      laps.filter(({ unit }) => unit === entry.unit),
    );
  if (entry.type === "unit" && entry.undone && entry.why)
    becomes(
      "undone",
      laps.filter(({ unit }) => unit === entry.unit),
    );
  if (entry.type !== "rewound") return;
  const last = laps.findLastIndex(({ commit, outcome }) => outcome === "kept" && commit === entry.snapshot.commit);
  if (last >= 0 || entry.snapshot.commit === start)
    becomes(
      "undone",
      laps.slice(last + 1).filter(({ unit }) => unit === undefined),
    );
}

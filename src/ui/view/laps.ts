import type { Entry, EventOf } from "../../journal/events.ts";
import type { LapOutcome } from "../../sdk/nouns.ts";
import type { VerdictSummary } from "../../sdk/protocol.ts";
import { unitOf } from "./steps.ts";

/** What became of a lap in the end. One that was kept may never have landed, or have been undone by a rejection. */
export type FinalOutcome = LapOutcome | "not_landed" | "undone";

export interface Lap extends Omit<Entry<EventOf<"lap">>, "outcome"> {
  outcome: FinalOutcome;
  dollars: number;
  /** How much of the run's time it took, in milliseconds. */
  duration: number;
  /** The dollars that the run had spent by its end. */
  spent: number;
  /** How many units had landed before the next lap ended. */
  landed: number;
  /** Its events are those numbered between `after` and `seq`. */
  after: number;
}

const MOST_OPEN_SESSIONS = 256;

/** The one fold of a run's laps. It has no `#private` fields, because it is saved as part of `RunState`. */
export class Laps {
  /** The only events that it needs. */
  static readonly types = ["start", "lap", "session", "usage", "unit", "rewound"] as const;
  /** Oldest first. */
  readonly all: Lap[] = [];
  atStart: VerdictSummary[] = [];
  private readonly startCommit: string;
  private readonly most: number;
  private spent = 0;
  private readonly landed = new Set<string>();
  /** The laps under way, by unit. A loop's lap is under the empty name. */
  private readonly open = new Map([["", { after: 0, dollars: 0, since: 0 }]]);

  /** A loop's sessions whose laps have not ended, by key. In a search, those of several laps run at once. */
  private readonly sessions = new Map<string, { lap: number; dollars: number; after: number }>();

  /** Only the latest `most` laps are held. */
  constructor(startCommit: string, most = Number.POSITIVE_INFINITY) {
    this.startCommit = startCommit;
    this.most = most;
  }

  /** `runTime` is the time that the run had spent by this event. Without it, laps have no duration. */
  take(entry: Entry, runTime = 0): void {
    const fresh = { after: entry.seq, dollars: 0, since: runTime };
    if (entry.type === "start") {
      this.atStart = entry.verdicts;
      this.open.set("", fresh);
    }
    if (entry.type === "usage") {
      const open = this.open.get(unitOf(entry.key)) ?? this.open.get("");
      this.spent += entry.spend.dollars ?? 0;
      for (const payer of [open, this.sessions.get(entry.key)]) if (payer) payer.dollars += entry.spend.dollars ?? 0;
    }
    if (
      entry.type === "session" &&
      entry.lap &&
      !this.open.has(unitOf(entry.key) || "/") &&
      !this.sessions.has(entry.key)
    ) {
      this.sessions.set(entry.key, { lap: entry.lap, dollars: 0, after: this.open.get("")?.after ?? 0 });
      // A workflow may number its sessions' laps and never record one.
      for (const key of [...this.sessions.keys()].slice(0, -MOST_OPEN_SESSIONS)) this.sessions.delete(key);
    }
    if (entry.type === "unit") {
      if (entry.state === "running")
        this.open.set(entry.unit, { ...fresh, ...this.open.get(entry.unit), since: runTime });
      this.#takeUnit(entry);
    }
    if (entry.type === "rewound") this.#undoAfter(entry.snapshot.commit);
    if (entry.type === "lap") {
      const { after = this.all.at(-1)?.seq ?? 0, dollars = 0, since = 0 } = this.open.get(entry.unit ?? "") ?? {};
      const began = [...this.sessions.values()].find(({ lap }) => lap === entry.lap && entry.unit === undefined)?.after;
      const ahead = entry.unit === undefined ? this.#spentAfter(entry.lap) : 0;
      if (entry.unit === undefined) this.open.set("", { ...fresh, dollars: ahead });
      else this.open.delete(entry.unit);
      if (entry.replaces && entry.outcome === "kept")
        noLongerKept(
          this.all.filter(({ lap }) => entry.replaces?.includes(lap)),
          undefined,
          "undone",
        );
      this.all.push({
        ...entry,
        dollars: Math.round((dollars - ahead) * 1e9) / 1e9,
        duration: runTime - since,
        spent: this.spent,
        landed: this.landed.size,
        after: Math.min(after, began ?? after),
      });
      if (this.all.length > this.most) this.all.shift();
    }
  }

  /** The finished lap that an event of this step belongs to. */
  of(key: string, seq: number): Lap | undefined {
    return this.all.find(
      (lap) =>
        seq > lap.after &&
        seq < lap.seq &&
        (lap.unit === undefined ? key.startsWith(lap.scope ?? "") : isIn(lap.unit, key)),
    );
  }

  /** What sessions of later laps have spent already. The others are forgotten. */
  #spentAfter(ended: number): number {
    for (const [key, { lap }] of this.sessions) if (lap <= ended) this.sessions.delete(key);
    return [...this.sessions.values()].reduce((sum, { dollars }) => sum + dollars, 0);
  }

  #takeUnit({ unit, state, undone, why }: EventOf<"unit">): void {
    if (state === "done") this.landed.add(unit);
    else this.landed.delete(unit);
    const last = this.all.at(-1);
    if (last) last.landed = this.landed.size;
    if (state === "failed" || state === "blocked") noLongerKept(this.all, unit, "not_landed");
    if (undone && why) noLongerKept(this.all, unit, "undone");
  }

  #undoAfter(commit: string): void {
    const last = this.all.findLastIndex((lap) => lap.outcome === "kept" && lap.commit === commit);
    if (last >= 0 || commit === this.startCommit) noLongerKept(this.all.slice(last + 1), undefined, "undone");
  }
}

function noLongerKept(laps: Lap[], unit: string | undefined, outcome: FinalOutcome): void {
  for (const lap of laps) if (lap.unit === unit && lap.outcome === "kept") lap.outcome = outcome;
}

/** Whether a step belongs to a unit. If no unit is given, every step does. */
export function isIn(unit: string | undefined, key: string): boolean {
  return (
    unit === undefined || unitOf(key) === unit || key.replace(/\/(requires\/.*|request\/\w+|\w+)#\d+$/, "") === unit
  );
}

/** Where a lap stands in a search, unless it simply went on from the best. */
export function describePlace({ branch, parent, joined, replaces }: Partial<Lap>): string {
  const from = parent === undefined ? "" : parent === 0 ? ", from the start" : `, from lap ${parent}`;
  const parts = [
    branch && `branch ${branch}${from}`,
    joined && `together with lap ${joined.join(" and ")}`,
    replaces && `in place of lap ${replaces.join(" and ")}`,
  ];
  return parts.filter(Boolean).join(", ");
}

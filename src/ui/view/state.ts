import type { Entry, EventOf, Ledger, Started, Stop, Terms } from "../../journal/events.ts";
import { initialLedger, ledgerAfterEvent, spentAt } from "../../journal/ledger.ts";
import type { Spend } from "../../sdk/budget.ts";
import type { Acted, UnitOutline, VerdictSummary } from "../../sdk/protocol.ts";
import type { UnitStatus } from "../../sdk/unit-state.ts";
import { Laps } from "./laps.ts";
import { unitOf } from "./steps.ts";

/** What a step is doing now. */
export interface Activity {
  label: string;
  detail: string;
  since: number;
  /** When a wait ends. */
  until?: number;
}

/** Raise it with any change to this fold or to the ledger's, so that saved copies of the old one are not used. */
export const FOLD_VERSION = 7;

const LAPS_KEPT = 60;

/** The one state that every display shows: a fold over a run's events. It is plain data, and does not grow with laps. */
export class RunState {
  readonly started: Entry<Started>;
  /** The number of the last event folded. */
  seq: number;
  ledger: Ledger;
  terms?: Terms;
  /** Absent while the run is live, and after a crash. */
  stop?: Stop;
  /** On the best snapshot. */
  verdicts: VerdictSummary[] = [];
  /** The latest account that a model gave. */
  reflection?: EventOf<"reflection">;
  /** An irreversible command that has begun, and of which no end is known. */
  action?: { command: string; isInterrupted: boolean; askedAgainIn?: string; isDeclined?: boolean };
  readonly laps: Laps;
  /** Whether a loop reports its laps, so that its sessions and checks need no lines of their own. */
  looping: boolean;
  /** Whether any dollars were estimated, for a subscription or for a model with no known price. */
  estimated = false;
  /** Whether any part of the run went without a sandbox. */
  unconfined = false;
  readonly units = new Map<string, UnitOutline & UnitStatus>();
  readonly activities = new Map<string, Activity>();

  constructor(started: Entry<Started>, lapsKept = LAPS_KEPT) {
    this.laps = new Laps(started.start.commit, lapsKept);
    this.started = started;
    this.seq = started.seq;
    this.ledger = initialLedger(started);
    this.looping = started.args !== undefined;
  }

  spent(live: boolean): Spend {
    return live ? spentAt(this.ledger, Date.now()) : this.ledger.spent;
  }

  apply(entry: Entry): void {
    this.seq = Math.max(this.seq, entry.seq);
    this.ledger = ledgerAfterEvent(this.ledger, entry);
    this.#trackActivities(entry);
    this.laps.take(entry, this.ledger.spent.time);
    if (entry.type === "reflection" && entry.text) this.reflection = entry;
    if (entry.type === "stopped") this.stop = entry;
    if (entry.type === "resumed") this.stop = undefined;
    if (entry.type === "terms") [this.terms, this.unconfined] = [entry, this.unconfined || entry.sandbox === "none"];
    if (entry.type === "session") this.estimated ||= entry.billing === "subscription";
    if (entry.type === "usage") this.estimated ||= entry.estimated ?? false;
    if (entry.type === "start") this.looping = true;
    if (entry.type === "start" || (entry.type === "kept" && entry.verdicts.length > 0)) {
      this.verdicts = entry.verdicts;
    }
    if (entry.type === "rewound") this.verdicts = this.#verdictsOn(entry.snapshot.commit);
    this.#trackUnits(entry);
    this.#trackAction(entry);
  }

  #trackAction(entry: Entry): void {
    if (entry.type === "acting") this.action = { command: entry.command, isInterrupted: false };
    const acted = entry.type === "result" && entry.name === "act" ? (entry.output as Acted | undefined) : undefined;
    if (acted?.outcome === "ran") this.action = undefined;
    if (this.action && (acted || entry.type === "resumed" || entry.type === "stopped"))
      this.action.isInterrupted = true;
    if (entry.type === "request" && this.action && entry.command === this.action.command)
      this.action.askedAgainIn = entry.id;
    if (entry.type === "reply" && this.action?.askedAgainIn === entry.id)
      this.action.isDeclined = entry.outcome !== "approved";
  }

  #verdictsOn(commit: string): VerdictSummary[] {
    if (commit === this.started.start.commit) return this.laps.atStart;
    return this.laps.all.findLast((lap) => lap.commit === commit)?.verdicts ?? [];
  }

  #trackUnits(entry: Entry): void {
    if (entry.type === "plan") {
      this.looping = true;
      for (const unit of entry.units)
        this.units.set(unit.id, { state: "pending", attempts: this.units.get(unit.id)?.attempts ?? 0, ...unit });
    }
    if (entry.type === "unit") {
      const { unit: id, state, attempts, blockedBy, why, at, proof } = entry;
      const known = this.units.get(id);
      // Later attempts may fail for other reasons, and the merge's failure is still worth seeing.
      const evidence = state === "done" ? undefined : (entry.evidence ?? known?.evidence);
      if (known) this.units.set(id, { ...known, state, attempts, blockedBy, why, at, proof, evidence });
    }
  }

  #trackActivities(entry: Entry): void {
    const since = entry.time;
    if (entry.type === "began") this.activities.set(entry.key, { label: entry.stage, detail: entry.command, since });
    if (entry.type === "session") this.activities.set(entry.key, { label: labelOf(entry), detail: "working", since });
    if (entry.type === "fault")
      this.activities.set(entry.key, { label: "waiting", detail: entry.fault.message, since, until: entry.until });
    if (entry.type === "timer")
      this.activities.set(entry.key, { label: "sleeping", detail: "", since, until: entry.until });
    if (entry.type === "usage" && entry.tool)
      Object.assign(this.activities.get(entry.key) ?? {}, { detail: entry.tool });
    if (["result", "curated", "reflection"].includes(entry.type) && "key" in entry)
      this.activities.delete(entry.key ?? "");
    if (entry.type === "result" && entry.name === "cancel") {
      const { paths } = entry.input as { paths: string[] };
      for (const key of this.activities.keys())
        if (paths.some((path) => key.startsWith(path))) this.activities.delete(key);
    }
    // A wait for a quota goes on after a restart; all else starts again.
    if (entry.type === "resumed" || entry.type === "stopped")
      for (const [key, { until }] of this.activities) if (!until) this.activities.delete(key);
  }
}

function labelOf({ key, role, lap }: EventOf<"session">): string {
  if (key.includes("/session/")) return unitOf(key);
  return lap ? `lap ${lap} ${role}` : role;
}

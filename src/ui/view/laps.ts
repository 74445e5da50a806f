import type { Entry } from "../../journal/events.ts";
import type { VerdictSummary } from "../../sdk/protocol.ts";
import { oneLine } from "../../sdk/words.ts";
import { CHANGE_FATES, correctFates, type Fate } from "./outcomes.ts";
import { unitOf } from "./steps.ts";

/** A verdict as a table or a chart needs it. A run may hold tens of thousands. */
export type Reading = Pick<VerdictSummary, "check" | "status" | "score" | "tests">;

export interface Lap {
  lap: number;
  unit?: string;
  outcome: Fate;
  commit: string;
  why?: string;
  tampered: number;
  verdicts: Reading[];
  /** What it cost, and what the run had spent by its end. */
  dollars: number;
  spent: number;
  /** How many units had landed before the next lap ended. */
  landed: number;
  time: number;
  /** Its events lie between these two numbers. */
  after: number;
  seq: number;
}

/** Every lap of a run in a few numbers, folded from the cheap events alone. */
export class Laps {
  static readonly types = ["start", "lap", "usage", ...CHANGE_FATES] as const;
  readonly all: Lap[] = [];
  atStart: Reading[] = [];
  #spent = 0;
  #start?: string;
  readonly #landed = new Set<string>();
  /** The lap under way, by unit; a loop's is under the empty name. */
  readonly #open = new Map<string, { after: number; dollars: number }>();

  take(entry: Entry): void {
    correctFates(this.all, entry, this.#start);
    if (entry.type === "start") {
      this.#start ??= entry.commit;
      this.atStart = entry.verdicts.map(readingOf);
      this.#open.set("", { after: entry.seq, dollars: 0 });
    }
    if (entry.type === "usage") {
      const open = this.#open.get(unitOf(entry.key)) ?? this.#open.get("");
      this.#spent += entry.spend.dollars ?? 0;
      if (open) open.dollars += entry.spend.dollars ?? 0;
    }
    if (entry.type === "unit") {
      if (entry.state === "running" && !this.#open.has(entry.unit))
        this.#open.set(entry.unit, { after: entry.seq, dollars: 0 });
      if (entry.state === "done") this.#landed.add(entry.unit);
      else this.#landed.delete(entry.unit);
      const last = this.all.at(-1);
      if (last) last.landed = this.#landed.size;
    }
    if (entry.type !== "lap") return;
    const { lap, unit, outcome, commit, why, tampered, verdicts, time, seq } = entry;
    const { after = this.all.at(-1)?.seq ?? 0, dollars = 0 } = this.#open.get(unit ?? "") ?? {};
    if (unit === undefined) this.#open.set("", { after: seq, dollars: 0 });
    else this.#open.delete(unit);
    this.all.push({
      lap,
      unit,
      outcome,
      commit,
      why: why && oneLine(why, 300),
      tampered: tampered.length,
      verdicts: verdicts.map(readingOf),
      dollars,
      spent: this.#spent,
      landed: this.#landed.size,
      time,
      after,
      seq,
    });
  }

  /** The finished lap that an event of this step belongs to. */
  of(key: string, seq: number): Lap | undefined {
    return this.all.find((lap) => seq > lap.after && seq < lap.seq && isIn(lap.unit, key));
  }
}

/** Whether a step is a unit's own. Every step is in no unit at all. */
export function isIn(unit: string | undefined, key: string): boolean {
  return (
    unit === undefined || unitOf(key) === unit || key.replace(/\/(requires\/.*|request\/\w+|\w+)#\d+$/, "") === unit
  );
}

function readingOf({ check, status, score, tests }: VerdictSummary): Reading {
  return { check, status, score, tests };
}

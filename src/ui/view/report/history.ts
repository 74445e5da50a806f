import type { StoredRun } from "../../../engine/stored-run.ts";
import type { Entry, EventOf } from "../../../journal/events.ts";
import { type Attempt, type FactOf, factOf, type PendingFacts } from "../../../notes/facts.ts";
import type { Sample } from "../../../sdk/nouns.ts";
import { type Input, type Output, summarise, type VerdictSummary } from "../../../sdk/protocol.ts";
import type { FinalOutcome, Lap } from "../laps.ts";
import { RunState } from "../state.ts";

/** A lap; or, where a workflow has no laps, a session. */
export interface ReportedAttempt extends Attempt {
  label: string;
  /** Absent for a session. */
  lapNumber?: number;
  unit?: string;
  outcome: FinalOutcome | "not_kept" | "reviewed";
  commit?: string;
  why?: string;
  verdicts: VerdictSummary[];
}

/** Everything that a report shows, read in one pass over the journal. */
export class RunHistory {
  readonly state: RunState;
  readonly reflections: EventOf<"reflection">[] = [];
  readonly messages: (EventOf<"said"> & { readers: string[] })[] = [];
  readonly notes: string[] = [];
  readonly nodes: EventOf<"node">[] = [];
  /** The command of each check, by name. */
  readonly commands = new Map<string, string>();
  /** Some of the tests that each commit broke. */
  readonly broke = new Map<string, Sample>();
  /** What each lap's sessions did, by the number of the lap's event. */
  readonly #attempts = new Map<number, Attempt>();
  /** The number of the latest event that moved the run's best. */
  #lastKept = 0;
  readonly #sessions: FactOf<"session">[] = [];
  readonly #verdicts = new Map<string, Map<string, VerdictSummary>>();
  readonly #refusals = new Map<string, string | undefined>();
  readonly #parents = new Map<string, string[]>();

  constructor({ started, journal }: StoredRun) {
    this.state = new RunState(started, Number.POSITIVE_INFINITY);
    const open: PendingFacts = { dollars: {}, laps: {} };
    for (const entry of journal.read(1)) {
      this.state.apply(entry);
      this.#take(entry, open);
    }
  }

  get atStart(): VerdictSummary[] {
    const { laps, started } = this.state;
    return laps.atStart.length > 0 ? laps.atStart : this.#on(started.start.commit);
  }

  /** On the best snapshot. */
  get verdicts(): VerdictSummary[] {
    const { stop, verdicts, ledger } = this.state;
    return stop?.result?.verdicts ?? (verdicts.length > 0 ? verdicts : this.#on(ledger.standing.snapshot.commit));
  }

  get tries(): ReportedAttempt[] {
    if (this.#attempts.size > 0) return this.state.laps.all.map((lap) => this.#tryOf(lap));
    const kept = new Set([this.state.ledger.standing.snapshot.commit]);
    for (const commit of kept) for (const parent of this.#parents.get(commit) ?? []) kept.add(parent);
    const outcomeOf = ({ from, to }: Attempt): ReportedAttempt["outcome"] =>
      from === to ? "unchanged" : kept.has(to) ? "kept" : this.#refusals.has(to) ? "rolled_back" : "not_kept";
    return this.#sessions.map((session, index) => ({
      ...session,
      label: `session ${index + 1}`,
      outcome: session.review ? "reviewed" : outcomeOf(session),
      why: this.#refusals.get(session.to),
      verdicts: session.from === session.to ? [] : this.#on(session.to),
    }));
  }

  #tryOf({ seq, lap, unit, outcome, draft, commit, why, verdicts }: Lap): ReportedAttempt {
    // A draft's frozen tests still fail, so it reaches the branch only with a later lap that makes them pass.
    const isWaiting = draft && outcome === "kept" && seq > this.#lastKept;
    const attempt = this.#attempts.get(seq) as Attempt;
    return {
      ...attempt,
      label: `lap ${Number(lap)}`,
      lapNumber: Number(lap),
      unit,
      outcome: isWaiting ? "not_landed" : outcome,
      commit,
      why,
      verdicts,
    };
  }

  #on(commit: string): VerdictSummary[] {
    return [...(this.#verdicts.get(commit)?.values() ?? [])];
  }

  #take(entry: Entry, open: PendingFacts): void {
    if (entry.type === "note") this.notes.push(entry.text);
    if (entry.type === "kept") this.#lastKept = entry.seq;
    if (entry.type === "node") this.nodes.push(entry);
    if (entry.type === "reflection" && entry.text) this.reflections.push(entry);
    if (entry.type === "said") this.messages.push({ ...entry, readers: [] });
    if (entry.type === "heard") this.messages.find(({ id }) => id === entry.id)?.readers.push(entry.key);
    if (entry.type === "result" && entry.name === "check" && entry.output) {
      const { name, run, rubric, hidden } = (entry.input as Input<"check">).check;
      this.commands.set(name, `${run ?? rubric}${hidden ? " (hidden)" : ""}`);
    }
    if (entry.type === "result" && entry.name === "merge") {
      const [{ ours, theirs }, merged] = [entry.input as Input<"merge">, entry.output as Output<"merge"> | undefined];
      if (merged?.outcome === "merged") this.#descend(merged.snapshot.commit, ours.commit, theirs.commit);
    }

    if (entry.type === "result" && entry.name === "putBack" && entry.output) {
      const [{ snapshot: written }, { snapshot, tampered }] = [
        entry.input as Input<"putBack">,
        entry.output as Output<"putBack">,
      ];
      const session = this.#sessions.findLast(({ to }) => to === written.commit);
      if (session) session.tampered = [...session.tampered, ...tampered];
      this.#descend(snapshot.commit, written.commit);
    }

    const fact = factOf(entry, open);
    if (fact?.kind === "lap") this.#attempts.set(entry.seq, fact);
    if (fact?.kind === "keep" && fact.outcome === "rolled_back") this.#refusals.set(fact.to, fact.why);
    if (fact?.kind === "session") {
      if (this.#attempts.size === 0) this.#sessions.push(fact);
      this.#descend(fact.to, fact.from);
    }
    if (fact?.kind === "verdict") {
      const { commit, check, broke } = fact.verdict;
      if (broke?.names.length) this.broke.set(commit, broke);
      this.#verdicts.set(commit, (this.#verdicts.get(commit) ?? new Map()).set(check, summarise(fact.verdict)));
    }
  }

  #descend(commit: string, ...parents: string[]): void {
    this.#parents.set(commit, [...(this.#parents.get(commit) ?? []), ...parents]);
  }
}

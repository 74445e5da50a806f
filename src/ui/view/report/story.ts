import type { StoredRun } from "../../../engine/stored-run.ts";
import type { Entry, EventOf } from "../../../journal/events.ts";
import { type Attempt, type FactOf, factOf, type Unfinished } from "../../../notes/facts.ts";
import { type Input, type Output, summarise, type VerdictSummary } from "../../../sdk/protocol.ts";
import { correctFates, type Fate } from "../outcomes.ts";
import { RunState } from "../state.ts";

/** A lap; or, where a workflow has no laps, a session. */
export interface Try extends Attempt {
  label: string;
  unit?: string;
  outcome: Fate | "not_kept" | "reviewed";
  commit?: string;
  why?: string;
  verdicts: VerdictSummary[];
}

/** All that a report tells, read in one pass over the journal. */
export class Story {
  readonly state: RunState;
  readonly reflections: EventOf<"reflection">[] = [];
  readonly messages: (EventOf<"said"> & { readers: string[] })[] = [];
  readonly notes: string[] = [];
  readonly nodes: EventOf<"node">[] = [];
  /** The command of each check, by name. */
  readonly commands = new Map<string, string>();
  /** Some of the tests that each commit broke. */
  readonly broke = new Map<string, string[]>();
  atStart: VerdictSummary[] = [];
  readonly #laps: Try[] = [];
  /** Laps on frozen tests that still fail. They reach the branch with the lap that makes those pass. */
  readonly #drafts: Try[] = [];
  readonly #sessions: FactOf<"session">[] = [];
  readonly #verdicts = new Map<string, Map<string, VerdictSummary>>();
  readonly #refusals = new Map<string, string | undefined>();
  readonly #parents = new Map<string, string[]>();

  constructor({ started, journal }: StoredRun) {
    this.state = new RunState(started);
    const open: Unfinished = { dollars: {}, laps: {} };
    for (const entry of journal.read(1)) {
      this.state.apply(entry);
      this.#take(entry, open);
    }
    if (this.atStart.length === 0) this.atStart = this.#on(started.start.commit);
  }

  /** On the best snapshot. */
  get verdicts(): VerdictSummary[] {
    const { stop, verdicts, ledger } = this.state;
    return stop?.result?.verdicts ?? (verdicts.length > 0 ? verdicts : this.#on(ledger.standing.snapshot.commit));
  }

  get tries(): Try[] {
    if (this.#laps.length > 0) return this.#laps;
    const kept = new Set([this.state.ledger.standing.snapshot.commit]);
    for (const commit of kept) for (const parent of this.#parents.get(commit) ?? []) kept.add(parent);
    const outcomeOf = ({ from, to }: Attempt): Try["outcome"] =>
      from === to ? "unchanged" : kept.has(to) ? "kept" : this.#refusals.has(to) ? "rolled_back" : "not_kept";
    return this.#sessions.map((session, index) => ({
      ...session,
      label: `session ${index + 1}`,
      outcome: session.review ? "reviewed" : outcomeOf(session),
      why: this.#refusals.get(session.to),
      verdicts: session.from === session.to ? [] : this.#on(session.to),
    }));
  }

  #on(commit: string): VerdictSummary[] {
    return [...(this.#verdicts.get(commit)?.values() ?? [])];
  }

  #take(entry: Entry, open: Unfinished): void {
    if (entry.type === "start") this.atStart = entry.verdicts;
    correctFates(this.#laps, entry, this.state.started.start.commit);
    if (entry.type === "note") this.notes.push(entry.text);
    if (entry.type === "kept") for (const lap of this.#drafts.splice(0)) lap.outcome = "kept";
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
    if (fact?.kind === "lap") {
      const isDraft = entry.type === "lap" && entry.draft && fact.outcome === "kept";
      const lap: Try = { ...fact, label: `lap ${Number(fact.lap)}`, outcome: isDraft ? "not_landed" : fact.outcome };
      this.#laps.push(lap);
      if (isDraft) this.#drafts.push(lap);
    }
    if (fact?.kind === "keep" && fact.outcome === "rolled_back") this.#refusals.set(fact.to, fact.why);
    if (fact?.kind === "session") {
      if (this.#laps.length === 0) this.#sessions.push(fact);
      this.#descend(fact.to, fact.from);
    }
    if (fact?.kind === "verdict") {
      const { commit, check, broke } = fact.verdict;
      if (broke?.names.length) this.broke.set(commit, broke.names);
      this.#verdicts.set(commit, (this.#verdicts.get(commit) ?? new Map()).set(check, summarise(fact.verdict)));
    }
  }

  #descend(commit: string, ...parents: string[]): void {
    this.#parents.set(commit, [...(this.#parents.get(commit) ?? []), ...parents]);
  }
}

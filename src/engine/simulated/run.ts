import type { Entry, Started } from "../../journal/events.ts";
import { initialLedger } from "../../journal/ledger.ts";
import { MemoryJournal } from "../../journal/memory-journal.ts";
import type { JudgeContext } from "../../judge/context.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import type { Declaration } from "../../sdk/protocol.ts";
import { Turns } from "../../workspace/locks.ts";
import type { RunContext } from "../../workspace/run-context.ts";
import { Clock } from "./clock.ts";
import { judgeOverridesOf } from "./judging.ts";
import { type Script, ScriptPlayer } from "./script.ts";
import { MemorySnapshots } from "./snapshots.ts";

/** What a simulated run has in place of a run's folder, its store and its machine. */
export class SimulatedRun {
  readonly player: ScriptPlayer;
  readonly declared: Declaration;
  readonly started: Entry<Started>;
  readonly clock: Clock;
  readonly snapshots: MemorySnapshots;
  readonly journal: MemoryJournal;
  readonly runContext: RunContext;
  readonly judgeOverrides: Partial<JudgeContext>;
  readonly constraints: string[] = [];
  readonly briefs: string[] = [];

  constructor(script: Script, declared: Declaration) {
    this.player = new ScriptPlayer(script);
    this.declared = declared;
    this.clock = new Clock(new Date(script.now ?? "2030-01-01T00:00:00Z").getTime());
    this.snapshots = new MemorySnapshots(script.files ?? {});
    this.started = startedOf(script, declared, this.snapshots.start, this.clock.now);
    this.journal = new MemoryJournal(initialLedger(this.started));
    this.runContext = runContextOf(this.started, this.snapshots);
    this.judgeOverrides = judgeOverridesOf(this.player, declared, this.snapshots, this.journal, this.clock);
  }
}

/** It names no branch, so the effects deliver nothing. */
function startedOf(script: Script, declared: Declaration, start: Snapshot, time: number): Entry<Started> {
  const { settings } = declared;
  const base = { delivered: start.commit, commit: start.commit };
  return {
    ...{ type: "started", seq: 1, time, run: "simulated", bundle: "", args: undefined, seed: script.seed ?? 1 },
    ...{ start, delivered: start.commit, declared },
    settings: { ...settings, scope: undefined, limits: { ...settings.limits, ...script.limits } },
    origin: { dir: ".", base } as Started["origin"],
  };
}

/** Only the parts that the unscripted effects use. The rest is for processes and files, which a simulation has none of. */
function runContextOf(started: Started, snapshots: MemorySnapshots): RunContext {
  const parts = {
    started,
    store: snapshots,
    turns: new Turns(),
    delivery: { send: async (commit: string) => commit },
    requireOwnSnapshots: async (...given: (Snapshot | undefined)[]) => {
      for (const snapshot of given) if (snapshot) snapshots.contents(snapshot);
    },
    made: () => {},
    stepLog: () => {},
    warnOnce: () => {},
  } satisfies { [Name in keyof RunContext]?: unknown };
  return parts as unknown as RunContext;
}

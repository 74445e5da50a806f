import type { Event, Ledger } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import { initialLedger } from "../journal/ledger.ts";
import { MemoryJournal } from "../journal/memory-journal.ts";
import { readLedger } from "../journal/recorder.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { verdictsByCommand } from "../judge/effects.ts";
import type { Check, Snapshot, Verdict } from "../sdk/nouns.ts";
import type { RunContext } from "../workspace/run-context.ts";
import type { Step } from "../workspace/step.ts";

interface OutsideStepOptions {
  /** It is absent while the run is still being made. */
  journal?: Journal;
  /** By default, the journal's. */
  ledger?: Ledger;
  onEvent?(event: Event): void;
}

/** A step outside the workflow, as for `pawl check` and `pawl merge`. It reads the journal and writes nothing to it. */
export function stepOutsideWorkflow(
  runContext: RunContext,
  signal: AbortSignal,
  { journal, ledger, onEvent }: OutsideStepOptions,
): Step {
  const own = new MemoryJournal(
    ledger ?? (journal ? readLedger(journal) : initialLedger({ ...runContext.started, seq: 0, time: Date.now() })),
  );
  const emit = (event: Event): void => {
    own.append([event]);
    onEvent?.(event);
  };
  return {
    key: "aside",
    isOutsideWorkflow: true,
    runContext,
    signal,
    ledger: () => own.ledger,
    emit,
    remark: emit,
    emitWithResult: emit,
    find: (type, key) => own.find(type, key) ?? journal?.find(type, key),
    read: (after) => journal?.read(after) ?? [],
    wait: () => Promise.reject(new Error("a step outside a workflow cannot wait")),
    paused: () => false,
  };
}

export function judgeByCommands(step: Step, checks: Check[], snapshot: Snapshot, best: Snapshot): Promise<Verdict[]> {
  return verdictsByCommand(judgeContextOf(step), checks, snapshot, best);
}

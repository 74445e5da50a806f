import type { Entry, Event, EventOf, Ledger } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import { initialLedger, ledgerAfterEvent } from "../journal/ledger.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { verdictsByCommand } from "../judge/effects.ts";
import type { Check, Snapshot, Verdict } from "../sdk/nouns.ts";
import type { RunContext } from "../workspace/run-context.ts";
import type { Step } from "../workspace/step.ts";
import type { StoredRun } from "./stored-run.ts";

/** A step outside the workflow, for `pawl check` and `pawl merge`. It reads the journal and writes nothing to it. */
export function stepOutsideWorkflow(
  run: StoredRun,
  runContext: RunContext,
  signal: AbortSignal,
  changes: Partial<Ledger> = {},
): Step {
  return stepInMemory(runContext, signal, { ...run.ledger(), ...changes }, { journal: run.journal });
}

/** A step of a run that is still being made. */
export function stepBeforeJournal(runContext: RunContext, signal: AbortSignal, onEvent: (event: Event) => void): Step {
  return stepInMemory(runContext, signal, initialLedger({ ...runContext.started, seq: 0, time: Date.now() }), {
    onEvent,
  });
}

function stepInMemory(
  runContext: RunContext,
  signal: AbortSignal,
  first: Ledger,
  { journal, onEvent }: { journal?: Journal; onEvent?: (event: Event) => void },
): Step {
  let ledger = first;
  const entries: Entry[] = [];
  const emit = (event: Event): void => {
    const entry = { ...event, seq: 0, time: Date.now() };
    entries.push(entry);
    ledger = ledgerAfterEvent(ledger, entry);
    onEvent?.(event);
  };
  const find = <Type extends Event["type"]>(type: Type, key: string): Entry<EventOf<Type>> | undefined =>
    (entries.findLast((entry) => entry.type === type && "key" in entry && entry.key === key) as Entry<EventOf<Type>>) ??
    journal?.find(type, key);
  const wait = (): Promise<void> => Promise.reject(new Error("a step outside a workflow cannot wait"));
  return {
    key: "aside",
    runContext,
    signal,
    ledger: () => ledger,
    emit,
    remark: emit,
    emitWithResult: emit,
    find,
    read: (after) => journal?.read(after) ?? [],
    wait,
    paused: () => false,
  };
}

export function judgeByCommands(step: Step, checks: Check[], snapshot: Snapshot, best: Snapshot): Promise<Verdict[]> {
  return verdictsByCommand(judgeContextOf(step), checks, snapshot, best);
}

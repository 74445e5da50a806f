import type { Entry, Event, EventOf } from "../effects/events.ts";
import { judging } from "../effects/judging.ts";
import { type Ledger, openLedger, post } from "../effects/ledger.ts";
import type { Site } from "../effects/site.ts";
import type { Step } from "../effects/step.ts";
import { verdictsByCommand } from "../judge/effects.ts";
import type { Check, Snapshot, Verdict } from "../workflow/nouns.ts";
import type { Journal } from "./local/journal.ts";
import type { StoredRun } from "./stored-run.ts";

/** A step outside the workflow, for `pawl check` and `pawl merge`. It reads the journal and writes nothing to it. */
export function stepAside(run: StoredRun, site: Site, signal: AbortSignal, changes: Partial<Ledger> = {}): Step {
  return stepInMemory(site, signal, { ...run.ledger(), ...changes }, { journal: run.journal });
}

/** A step of a run that is still being made. */
export function stepBeforeJournal(site: Site, signal: AbortSignal, onEvent: (event: Event) => void): Step {
  return stepInMemory(site, signal, openLedger({ ...site.started, seq: 0, time: Date.now() }), { onEvent });
}

function stepInMemory(
  site: Site,
  signal: AbortSignal,
  first: Ledger,
  { journal, onEvent }: { journal?: Journal; onEvent?: (event: Event) => void },
): Step {
  let ledger = first;
  const entries: Entry[] = [];
  const emit = (event: Event): void => {
    const entry = { ...event, seq: 0, time: Date.now() };
    entries.push(entry);
    ledger = post(ledger, entry);
    onEvent?.(event);
  };
  const find = <Type extends Event["type"]>(type: Type, key: string): Entry<EventOf<Type>> | undefined =>
    (entries.findLast((entry) => entry.type === type && "key" in entry && entry.key === key) as Entry<EventOf<Type>>) ??
    journal?.find(type, key);
  const wait = (): Promise<void> => Promise.reject(new Error("a step outside a workflow cannot wait"));
  return {
    key: "aside",
    site,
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

export function judgeFree(step: Step, checks: Check[], snapshot: Snapshot, best: Snapshot): Promise<Verdict[]> {
  return verdictsByCommand(judging(step), checks, snapshot, best);
}

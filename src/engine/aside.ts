import type { Entry, Event, EventOf } from "../effects/events.ts";
import { type Ledger, post } from "../effects/ledger.ts";
import { verdictOn } from "../effects/rulings/verdict.ts";
import type { Site } from "../effects/site.ts";
import type { Step } from "../effects/step.ts";
import { judge } from "../workflow/judge.ts";
import type { Check, Snapshot, Verdict } from "../workflow/nouns.ts";
import type { StoredRun } from "./stored-run.ts";

/** A step outside the workflow, for `pawl check` and `pawl merge`. It reads the journal and writes nothing to it. */
export function stepAside(run: StoredRun, site: Site, signal: AbortSignal, changes: Partial<Ledger> = {}): Step {
  let ledger = { ...run.ledger(), ...changes };
  const entries: Entry[] = [];
  const emit = (event: Event): void => {
    const entry = { ...event, seq: 0, time: Date.now() };
    entries.push(entry);
    ledger = post(ledger, entry);
  };
  const find = <Type extends Event["type"]>(type: Type, key: string): Entry<EventOf<Type>> | undefined =>
    (entries.findLast((entry) => entry.type === type && "key" in entry && entry.key === key) as Entry<EventOf<Type>>) ??
    run.journal.find(type, key);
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
    read: (after) => run.journal.read(after),
    wait,
    paused: () => false,
  };
}

/** The verdicts of the checks that cost nothing but time. A rubric needs an agent, and is left out. */
export function judgeFree(step: Step, checks: Check[], snapshot: Snapshot, best: Snapshot): Promise<Verdict[]> {
  const commands = checks.filter(({ run }) => run !== undefined);
  return judge(commands, snapshot, (check) => verdictOn(step, { check, snapshot, best, clean: true }));
}

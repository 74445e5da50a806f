import { suspendedSoFar } from "../sandbox/awake.ts";
import type { Entry, Event, Ledger } from "./events.ts";
import type { Journal } from "./journal.ts";
import { initialLedger, ledgerAfterEvent } from "./ledger.ts";

/** The ledger as the journal has it, from the latest epoch on. */
export function readLedger(journal: Journal, upTo?: number): Ledger {
  const epoch = journal.latest("epoch", upTo);
  // An epoch that an older pawl saved lacks the parts that were added since.
  let ledger = { ...initialLedger(journal.started), ...epoch?.ledger };
  for (const entry of journal.read(epoch?.seq ?? 1, upTo)) ledger = ledgerAfterEvent(ledger, entry);
  return ledger;
}

/** The journal's one writer. It keeps the ledger in step, and tells a display of each event. */
export class Recorder {
  readonly journal: Journal;
  readonly #onEntry?: (entry: Entry) => void;
  #ledger: Ledger;
  /** How much of this process's suspended time the journal knows of. */
  #suspended = suspendedSoFar();

  constructor(journal: Journal, onEntry?: (entry: Entry) => void) {
    journal.catchUp();
    this.journal = journal;
    this.#onEntry = onEntry;
    this.#ledger = readLedger(journal);
  }

  get ledger(): Ledger {
    const [ledger, unrecorded] = [this.#ledger, suspendedSoFar() - this.#suspended];
    return unrecorded > 0 ? { ...ledger, clock: { ...ledger.clock, at: ledger.clock.at + unrecorded } } : ledger;
  }

  /** All of the events or none. `read` is the inbox message that they came from. */
  append(events: Event[], read?: number): Entry[] {
    const milliseconds = suspendedSoFar() - this.#suspended;
    const entries = this.journal.append(
      milliseconds > 0 ? [{ type: "suspended", milliseconds }, ...events] : events,
      read,
    );
    this.#suspended += milliseconds;
    for (const entry of entries) {
      this.#ledger = ledgerAfterEvent(this.#ledger, entry);
      this.#onEntry?.(entry);
    }
    return milliseconds > 0 ? entries.slice(1) : entries;
  }
}

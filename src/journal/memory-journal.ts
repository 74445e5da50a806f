import type { Entry, Event, EventOf, Ledger, Started } from "../../journal/events.ts";
import { initialLedger, ledgerAfterEvent } from "../../journal/ledger.ts";
import type { Writer } from "../driver/driver.ts";

/** A journal that is held in memory, with its ledger. */
export class MemoryJournal implements Writer {
  ledger: Ledger;
  readonly #entries: Entry[];
  readonly #latest = new Map<string, Entry>();

  constructor(started: Entry<Started>) {
    this.ledger = initialLedger(started);
    this.#entries = [started];
  }

  append(events: Event[]): Entry[] {
    return events.map((event) => {
      const entry = { ...event, seq: this.#entries.length + 1, time: Date.now() };
      this.#entries.push(entry);
      if ("key" in entry) this.#latest.set(`${entry.type} ${entry.key}`, entry);
      this.ledger = ledgerAfterEvent(this.ledger, entry);
      return entry;
    });
  }

  find<Type extends Event["type"]>(type: Type, key: string): Entry<EventOf<Type>> | undefined {
    return this.#latest.get(`${type} ${key}`) as Entry<EventOf<Type>> | undefined;
  }

  read(after = 0): Entry[] {
    return this.#entries.slice(after);
  }
}

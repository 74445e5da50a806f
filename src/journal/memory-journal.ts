import type { Entry, Event, EventOf, Ledger } from "./events.ts";
import { ledgerAfterEvent } from "./ledger.ts";

/** Events that are held only in memory, and the ledger that they lead to. */
export class MemoryJournal {
  ledger: Ledger;
  readonly #entries: Entry[] = [];
  readonly #latest = new Map<string, Entry>();

  constructor(ledger: Ledger) {
    this.ledger = ledger;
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

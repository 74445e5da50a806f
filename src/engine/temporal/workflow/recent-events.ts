import { workflowInfo } from "@temporalio/workflow";
import type { Entry, Event, Ledger } from "../../../journal/events.ts";
import { ledgerAfterEvent } from "../../../journal/ledger.ts";
import type { Writer } from "../../driver/driver.ts";
import type { EntryWithOutput, WorkflowTask } from "../protocol.ts";

const PAGE = 500;
const MOST_PRINTED = 200;

/** The journal's newest events: those of this execution, which the store does not have yet. */
export class RecentEvents implements Writer {
  /** Set once the store has been read, and before anything is appended. */
  ledger!: Ledger;
  readonly base: number;
  /** The workflow task that appended last. */
  writtenBy?: WorkflowTask;
  readonly #entries: EntryWithOutput[] = [];
  #printed: string[] = [];

  constructor(base: number) {
    this.base = base;
  }

  get length(): number {
    return this.base + this.#entries.length;
  }

  append(events: Event[]): Entry[] {
    return events.map((event) => {
      const entry = { ...event, seq: this.length + 1, time: Date.now() };
      this.#entries.push(this.#printed.length > 0 ? { ...entry, printed: this.#printed } : entry);
      this.#printed = [];
      this.writtenBy = { id: workflowInfo().historyLength, time: entry.time };
      this.ledger = ledgerAfterEvent(this.ledger, entry);
      return entry;
    });
  }

  print(text: string): void {
    if (this.#printed.length < MOST_PRINTED) this.#printed.push(text.slice(0, 4000));
  }

  page(after: number): EntryWithOutput[] {
    const first = Math.max(0, after - this.base);
    return this.#entries.slice(first, first + PAGE);
  }
}

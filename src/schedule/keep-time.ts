import { setTimeout } from "node:timers/promises";
import type { Book } from "./book.ts";
import type { Clock } from "./clock.ts";

export interface Timekeeping {
  clock: Clock;
  book: Book;
  signal: AbortSignal;
  tick(): Promise<void>;
  /** Called every few seconds while nothing is due. */
  between(): Promise<void>;
}

const NAP = 3000;

/**
 * Ticks until `signal` is aborted. One tick ends before the next begins, and however many were missed meanwhile, or
 * while the machine slept or pawl was down, they come to one.
 */
export async function keepTime({ clock, book, signal, tick, between }: Timekeeping): Promise<void> {
  // A clock that was once set ahead must not silence the schedule until then.
  book.update({ ticked: Math.min(book.entries.ticked ?? Date.now(), Date.now()) });
  while (!signal.aborted) {
    const now = Date.now();
    const due = clock.after(book.entries.ticked ?? now);
    if (due <= now) {
      await tick();
      if (!signal.aborted) book.update({ ticked: now });
    } else {
      await setTimeout(Math.min(NAP, due - now), undefined, { signal }).catch(() => {});
      if (!signal.aborted) await between();
    }
  }
}

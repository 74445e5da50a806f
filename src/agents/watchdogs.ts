import { digest } from "../git/digest.ts";
import { formatDuration, LONGEST_TIMER } from "../sdk/duration.ts";

/** Above what polling a slow build takes; far below what a night of it costs. */
const REPEATS = 25;

export function after(milliseconds: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(milliseconds, LONGEST_TIMER));
}

type OnTrigger = (why: string, silent?: true) => void;

/** Notices a session that runs too long, says nothing, or goes round in a circle. */
export class Watchdogs {
  readonly #onTrigger: OnTrigger;
  readonly #deadline: NodeJS.Timeout;
  readonly #open = new Set<string>();
  #silence: NodeJS.Timeout | undefined;
  #lastCall = "";
  #repeats = 0;

  constructor({ sessionTime, silence }: { sessionTime: number; silence: number }, onTrigger: OnTrigger) {
    this.#onTrigger = onTrigger;
    this.#deadline = after(sessionTime, () => onTrigger(`it reached sessionTime (${formatDuration(sessionTime)})`));
    this.#silence = after(silence, () => {
      if (this.#open.size === 0) onTrigger(`it reached silence (${formatDuration(silence)}) with no output`, true);
    });
  }

  heard(): void {
    this.#silence?.refresh();
  }

  busy(id: string): void {
    this.#open.add(id);
  }

  idle(id: string): void {
    if (this.#open.delete(id)) this.heard();
  }

  called(name: string, input: unknown): void {
    const call = digest(JSON.stringify([name, input]));
    this.#repeats = call === this.#lastCall ? this.#repeats + 1 : 1;
    this.#lastCall = call;
    if (this.#repeats === REPEATS) this.#onTrigger(`it repeated the same ${name} call ${REPEATS} times`);
  }

  stop(): void {
    clearTimeout(this.#deadline);
    clearTimeout(this.#silence);
    // A timer that has fired comes back to life when refreshed, even after it was cleared.
    this.#silence = undefined;
  }
}

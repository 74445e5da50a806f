import { milliseconds } from "../../sdk/duration.ts";
import type { Duration } from "../../sdk/limits.ts";

/** Simulated time, which passes only when nothing else can happen. */
export class Clock {
  now: number;
  readonly #timers = new Set<{ until: number; wake(): void }>();

  constructor(now: number) {
    this.now = now;
  }

  /** Returns once so much time has passed, or throws when the signal is aborted. */
  async wait(length: number, signal: AbortSignal): Promise<void> {
    if (length > 0 && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          this.#timers.delete(timer);
          resolve();
        };
        const timer = { until: this.now + length, wake };
        this.#timers.add(timer);
        signal.addEventListener("abort", wake);
      });
    }
    signal.throwIfAborted();
  }

  /** Moves on to the earliest timer, or by `most` milliseconds if that comes first. */
  advance(most: number): void {
    const [timer] = [...this.#timers].sort((a, b) => a.until - b.until);
    if (timer && timer.until <= this.now + most) {
      this.now = timer.until;
      timer.wake();
    } else if (Number.isFinite(most)) this.now += most;
  }
}

export function lengthOf({ takes = "0s" }: { takes?: Duration }): number {
  const length = milliseconds(takes);
  if (Number.isNaN(length)) throw new TypeError(`\`takes\` is a duration such as "5m", not "${takes}"`);
  return length;
}

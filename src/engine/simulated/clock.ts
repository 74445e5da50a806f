import { milliseconds } from "../../sdk/duration.ts";
import type { Duration } from "../../sdk/limits.ts";

interface Timer {
  key: string;
  until: number;
  /** Waiting for a person is not time spent. */
  idle: boolean;
  wake(): void;
}

/** Time that passes only when nothing else can happen. */
export class Clock {
  now: number;
  /** What counts against the limit on time. */
  spent = 0;
  #timers: Timer[] = [];

  constructor(now: number) {
    this.now = now;
  }

  wait(key: string, length: number, { idle = false } = {}): Promise<void> {
    if (length <= 0) return Promise.resolve();
    return new Promise((wake) => this.#timers.push({ key, until: this.now + length, idle, wake }));
  }

  /** Moves to the earliest timer, and says whether there was one. */
  advance(): boolean {
    const [timer, ...later] = this.#timers.toSorted((a, b) => a.until - b.until);
    if (!timer) return false;
    const gap = Math.max(0, timer.until - this.now);
    if (this.#timers.some(({ idle }) => !idle)) this.spent += gap;
    this.now += gap;
    this.#timers = later;
    timer.wake();
    return true;
  }

  cancel(path: string): void {
    this.#timers = this.#timers.filter(({ key }) => !key.startsWith(path));
  }
}

export function lengthOf({ takes = "0s" }: { takes?: Duration }): number {
  const length = milliseconds(takes);
  if (Number.isNaN(length)) throw new TypeError(`\`takes\` is a duration such as "5m", not "${takes}"`);
  return length;
}

import type { Event } from "../../../journal/events.ts";
import { add, NOTHING, type Spend } from "../../../sdk/budget.ts";

const LEASED = ["dollars", "tokens", "toolCalls"] as const;
/** How long a renewal may take before a session that has outspent its lease is interrupted. */
const GRACE = 2000;

/**
 * What a session may spend that the workflow has not yet counted: an equal share, among the tries that are out, of
 * half of what is left. Leases shrink as the budget does, until each model call is counted as it is made. So sessions
 * that lose touch with the workflow cannot, between them, spend more than was left.
 */
export class Lease {
  readonly #renew: () => Promise<void>;
  readonly #lapse: () => void;
  #asked?: number;

  constructor(renew: () => Promise<void>, lapse: () => void) {
    this.#renew = renew;
    this.#lapse = lapse;
  }

  /** `room` is what is left after the `pending` events, and `out` how many tries share it. */
  check(room: Spend, pending: Event[], out: number): void {
    const uncounted = pending.reduce((sum, event) => (event.type === "usage" ? add(sum, event.spend) : sum), NOTHING);
    const leaseOf = (kind: keyof Spend): number => Math.max(0, room[kind] + uncounted[kind]) / (2 * Math.max(out, 1));
    const used = Math.max(...LEASED.map((kind) => (uncounted[kind] > 0 ? uncounted[kind] / leaseOf(kind) : 0)));
    if (used >= 1 && this.#asked !== undefined && Date.now() - this.#asked > GRACE) this.#lapse();
    if (used < 0.5 || this.#asked !== undefined) return;
    this.#asked = Date.now();
    this.#renew().then(() => {
      this.#asked = undefined;
    }, this.#lapse);
  }
}

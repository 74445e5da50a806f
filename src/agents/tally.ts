import { highestPrice, listPrice } from "./prices.ts";
import type { ProviderName } from "./providers.ts";
import type { Report, ReportedUsage, Tokens } from "./report.ts";
import { beyond, combine, isEmpty, NO_TOKENS, plus } from "./tokens.ts";

interface Charge {
  tokens: Tokens;
  dollars: number;
}

const NOTHING: Charge = { tokens: NO_TOKENS, dollars: 0 };

/** Turns running counts, which repeat and overlap, into priced usage that adds up and never goes down. */
export class Tally {
  readonly #provider: ProviderName;
  readonly #report: (report: Report) => void;
  readonly #calls = new Map<string, Charge>();
  readonly #unpriced = new Set<string>();
  #ofCalls = NOTHING;
  #reported = NOTHING;
  #model = "";

  constructor(provider: ProviderName, report: (report: Report) => void) {
    this.#provider = provider;
    this.#report = report;
  }

  count(claim: ReportedUsage): void {
    if (claim.type !== "total" && claim.model) this.#model = claim.model;
    if (claim.type === "call") this.#countCall(claim);
    if (claim.type === "total") this.#countTotal(claim);
  }

  #countCall(claim: ReportedUsage & { type: "call" }): void {
    const before = this.#calls.get(claim.id) ?? NOTHING;
    const tokens = combine(before.tokens, claim.tokens, Math.max);
    // Priced whole each time, because a long prompt moves the entire call to a dearer tier.
    const dollars = Math.max(before.dollars, claim.dollars || this.#price(tokens));
    this.#calls.set(claim.id, { tokens, dollars });
    this.#ofCalls = {
      tokens: plus(this.#ofCalls.tokens, beyond(tokens, before.tokens)),
      dollars: this.#ofCalls.dollars + dollars - before.dollars,
    };
    this.#raiseTo(this.#ofCalls);
  }

  #countTotal({ tokens, dollars }: ReportedUsage & { type: "total" }): void {
    const missed = beyond(tokens, this.#reported.tokens);
    this.#raiseTo({ tokens, dollars: dollars || this.#reported.dollars + this.#price(missed) });
  }

  #raiseTo(charge: Charge): void {
    const more = beyond(charge.tokens, this.#reported.tokens);
    const dollars = Math.max(0, charge.dollars - this.#reported.dollars);
    if (isEmpty(more) && dollars < 1e-9) return;
    this.#reported = { tokens: plus(this.#reported.tokens, more), dollars: this.#reported.dollars + dollars };
    const tokens = more.input + more.output + more.cacheWrites;
    this.#report({ type: "usage", tokens, cacheReads: more.cacheReads, dollars });
  }

  #price(tokens: Tokens): number {
    if (isEmpty(tokens)) return 0;
    const listed = listPrice(this.#provider, this.#model, tokens);
    if (listed !== undefined) return listed;
    if (!this.#unpriced.has(this.#model)) {
      this.#unpriced.add(this.#model);
      const model = this.#model.slice(0, 100) || "the agent's model";
      const charged = `it is charged at ${this.#provider}'s highest, which may be far more than it costs`;
      const advice = "Name a model with a known price, or limit tokens instead of dollars.";
      this.#report({ type: "warning", text: `${model} has no known price; ${charged}. ${advice}` });
    }
    return highestPrice(this.#provider, tokens);
  }
}

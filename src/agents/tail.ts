/** The last `limit` characters of a text that keeps growing. */
export class Tail {
  readonly #limit: number;
  #text = "";

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(text: string): void {
    this.#text += text;
    // Trimming late keeps a flood of short lines from copying the whole tail for each.
    if (this.#text.length > 2 * this.#limit) this.#text = this.#text.slice(-this.#limit);
  }

  clear(): void {
    this.#text = "";
  }

  get text(): string {
    return this.#text.trim().slice(-this.#limit);
  }
}

const MASK = "[hidden]";

/** Local model servers take any word as a key, and hiding such a word would garble ordinary text. */
export const SHORTEST_HIDDEN = 8;

/** The keys and tokens that must not be written down. */
export class Secrets {
  readonly #values = new Set<string>();
  /** Each value with a character for each of its bytes. */
  readonly #raw = new Set<string>();

  add(...values: (string | undefined)[]): this {
    for (const value of values) {
      if (!value || value.length < SHORTEST_HIDDEN) continue;
      this.#values.add(value);
      this.#raw.add(Buffer.from(value).toString("latin1"));
    }
    return this;
  }

  /** Only the secrets too long to be ordinary words, for text that has to stay intact, such as a model's code. */
  unmistakable(): Secrets {
    return new Secrets().add(...[...this.#values].filter((value) => value.length >= 2 * SHORTEST_HIDDEN));
  }

  hide(text: string): string {
    return masked(text, this.#values);
  }

  /** The same bytes with every secret hidden, even one that is split between chunks. */
  async *hideIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer = Buffer.alloc(0);
    for await (const chunk of chunks) {
      const bytes = this.hideBytes(held.length > 0 ? Buffer.concat([held, chunk]) : chunk);
      const safe = bytes.length - this.#unfinished(bytes);
      held = bytes.subarray(safe);
      yield bytes.subarray(0, safe);
    }
    if (held.length > 0) yield held;
  }

  hideBytes(bytes: Buffer): Buffer {
    if (![...this.#values].some((value) => bytes.includes(value))) return bytes;
    // latin1 maps bytes to characters one to one, so a character cut at the chunk's edge survives.
    return Buffer.from(masked(bytes.toString("latin1"), this.#raw), "latin1");
  }

  /** How many of the last bytes could be the beginning of a secret. */
  #unfinished(bytes: Buffer): number {
    let longest = 0;
    for (const value of this.#raw) {
      const tail = bytes.toString("latin1", Math.max(0, bytes.length - value.length + 1));
      for (let length = tail.length; length > longest; length--) {
        if (value.startsWith(tail.slice(-length))) longest = length;
      }
    }
    return longest;
  }
}

function masked(text: string, values: Set<string>): string {
  let hidden = text;
  for (const value of values) hidden = hidden.replaceAll(value, MASK);
  return hidden;
}

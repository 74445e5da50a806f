import type { TestEntry } from "./tests.ts";

/** A multiset of tests, by identity. It keeps a 53-bit hash of each, so that a million take 12 MB. Fill it, then take. */
export class Bag {
  #hashes = new Float64Array(256);
  #size = 0;
  /** At the first of each run of equal hashes, how many of them have been taken. */
  #taken: Uint32Array | undefined;

  add(entry: TestEntry): void {
    if (this.#size === this.#hashes.length) {
      const larger = new Float64Array(this.#size * 2);
      larger.set(this.#hashes);
      this.#hashes = larger;
    }
    this.#hashes[this.#size++] = identity(entry);
  }

  /** Removes one test of that identity. Returns which occurrence it was, from 1, or 0 when none is left. */
  take(entry: TestEntry): number {
    if (!this.#taken) {
      this.#hashes = this.#hashes.subarray(0, this.#size).sort();
      this.#taken = new Uint32Array(this.#size);
    }
    const hash = identity(entry);
    const first = this.#firstAtLeast(hash);
    const taken = this.#taken[first] ?? 0;
    if (this.#hashes[first + taken] !== hash) return 0;
    this.#taken[first] = taken + 1;
    return taken + 1;
  }

  #firstAtLeast(hash: number): number {
    let [low, high] = [0, this.#size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#hashes[middle] as number) < hash) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Two independent multiplicative hashes, of 32 and 21 bits. */
function identity({ format, file = "", suite, name }: TestEntry): number {
  const text = `${format}\0${file}\0${suite}\0${name}`;
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    low = Math.imul(low ^ code, 0x85ebca6b);
    low ^= low >>> 13;
    high = Math.imul(high ^ code, 0xc2b2ae35);
    high ^= high >>> 16;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

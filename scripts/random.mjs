// Seeded numbers, for the tests and the benchmarks.

/** Seeded uniform numbers, by mulberry32. */
export function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** A number with a mean of 0 and a standard deviation of 1. */
export const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** Seeded numbers of that kind. */
export function normalFrom(seed) {
  const random = randomFrom(seed);
  return () => normal(random);
}

/** Nim: take any number of stones from one heap. Whoever takes the last stone wins. */
export function move(heaps) {
  return { heap: heaps.findIndex((stones) => stones > 0), take: 1 };
}

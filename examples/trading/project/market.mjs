import { createHash } from "node:crypto";

/** Made-up daily prices: noise, around a drift that changes slowly. They say nothing about any real market. */
export function prices({ seed, days }) {
  // A hash, and a long seed for the hidden sample: an ordinary generator's state can be worked out from the first price.
  let draws = 0;
  const uniform = () => (createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() + 1) / 2 ** 32;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  let [price, drift] = [100, 0];
  return Array.from({ length: days }, () => {
    drift = 0.98 * drift + 0.0006 * normal();
    price *= Math.exp(drift + 0.01 * normal());
    return price;
  });
}

/** Made-up daily prices: noise, around a drift that changes slowly. They say nothing about any real market. */
export function prices({ seed, days }) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  let [price, drift] = [100, 0];
  return Array.from({ length: days }, () => {
    drift = 0.98 * drift + 0.0006 * normal();
    price *= Math.exp(drift + 0.01 * normal());
    return price;
  });
}

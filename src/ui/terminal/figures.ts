/** Bars and sparklines for the terminal, which can be read without colour. */
import type { Paint, Tone } from "../view/tones.ts";

const LEVELS = "▁▂▃▄▅▆▇█";

/** It is full only when the whole is reached. */
export function bar(share: number, width: number, tone: Tone, paint: Paint): string {
  const full = Math.floor(Math.min(1, Math.max(0, share)) * width);
  return paint(tone, "━".repeat(full)) + paint("dim", "╌".repeat(width - full));
}

/** One cell for each value, from the lowest to the highest. A missing value is a dot. */
export function sparkline(values: (number | undefined)[]): string {
  const known = values.filter((value) => value !== undefined);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const level = (value: number): number => (high === low ? 3 : Math.round(((value - low) / (high - low)) * 7));
  return values.map((value) => (value === undefined ? "·" : LEVELS[level(value)])).join("");
}

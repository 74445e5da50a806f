import { digest } from "../../git/digest.ts";
import type { Snapshot } from "../../sdk/nouns.ts";

/** What no agent can know beforehand: a part of the new tests' names, and the two numbers that they compare. */
export interface Disguise {
  mark: string;
  numbers: [number, number];
}

/** It follows from the work's own hash, so the same work is tried in the same way, and no work can hold it. */
export function disguiseFor({ tree }: Snapshot): Disguise {
  const digits = [...digest(tree)].map((digit) => Number.parseInt(digit, 16));
  const number = (from: number): number => digits.slice(from, from + 3).reduce((all, digit) => all * 16 + digit, 1);
  const mark = digits.slice(0, 8).map((digit) => "bcdfghjkmnpqrstv"[digit]);
  return { mark: mark.join(""), numbers: [number(8), 8192 + number(11)] };
}

import { expect, test } from "vitest";
import { normalFrom } from "../../../scripts/random.mjs";
import { deviation, sequentialEstimate } from "../../../src/judge/scores/statistics.ts";

test.each([
  ["normal", (next) => next()],
  ["without a mean", (next) => next() / next()],
])(
  "an interval looked at after every sample leaves out the truth at most once in 100, for noise that is %s",
  (_, noise) => {
    const next = normalFrom(1);
    const isEverWrong = () => {
      const values = Array.from({ length: 50 }, () => 7 + noise(next));
      return values.some((_, at) => {
        const [low, high] = sequentialEstimate(values.slice(0, at + 1)).interval ?? [7, 7];
        return low > 7 || high < 7;
      });
    };
    expect(Array.from({ length: 2000 }, isEverWrong).filter(Boolean).length).toBeLessThanOrEqual(20);
  },
);

test("a large effect shows in five samples, and three give no interval", () => {
  expect(sequentialEstimate([10, 11, 9]).interval).toBeUndefined();
  expect(sequentialEstimate([10, 11, 9, 10.5, 9.5]).interval?.[0]).toBeGreaterThan(5);
});

test("one wild sample does not hide an effect that all the others show", () => {
  const values = [-900, ...Array.from({ length: 16 }, (_, at) => 5 + at / 10)];
  expect(sequentialEstimate(values).interval?.[0]).toBeGreaterThanOrEqual(5);
});

test("equal values have no deviation, however their mean rounds", () => {
  expect(deviation([0.1, 0.1, 0.1])).toBe(0);
});

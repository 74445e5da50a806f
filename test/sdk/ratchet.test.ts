import fc from "fast-check";
import { expect, test } from "vitest";
import type { Check, Verdict } from "../../src/sdk/nouns.ts";
import { type RatchetRules, raiseRecords, ratchet } from "../../src/sdk/ratchet.ts";

const SEEDED = { seed: 11, numRuns: 500 };

/** What two checks would say of a tree: which of five tests pass, and a score if there is one. */
interface World {
  tests: boolean[];
  score?: number;
}

const world: fc.Arbitrary<World> = fc.record({
  tests: fc.array(fc.boolean(), { minLength: 5, maxLength: 5 }),
  score: fc.option(fc.integer({ min: 80, max: 120 }), { nil: undefined, freq: 8 }),
});
const worlds = fc.array(world, { minLength: 2, maxLength: 40 });
const speed = fc.record({
  name: fc.constant("speed"),
  score: fc.constantFrom("higher", "lower"),
  tolerance: fc.constantFrom(0, 3, "2%"),
}) as fc.Arbitrary<Check>;

function pairs(check: Check, best: World, next: World) {
  const flips = (to: boolean) => ({
    count: next.tests.filter((passes, at) => passes === to && best.tests[at] !== to).length,
    names: [],
  });
  const tests = ({ tests }: World) => ({ status: tests.every(Boolean) ? "pass" : "fail" }) as Verdict;
  const scored = ({ score }: World) => ({ status: score === undefined ? "fail" : "pass", score }) as Verdict;
  return [
    {
      check: { name: "tests" },
      before: tests(best),
      after: { ...tests(next), broke: flips(false), fixed: flips(true) },
    },
    { check, before: scored(best), after: scored(next) },
  ];
}

/** The start, and each candidate that was kept. */
function kept(check: Check, [start, ...candidates]: World[], rules: RatchetRules = {}): World[] {
  const all = [start];
  let records = {};
  for (const candidate of candidates) {
    const judged = pairs(check, all.at(-1) as World, candidate);
    if (ratchet(judged, records, rules).outcome !== "kept") continue;
    records = raiseRecords(judged, records, rules);
    all.push(candidate);
  }
  return all;
}

test("a test that passed on any kept lap passes on every later one", () => {
  fc.assert(
    fc.property(speed, worlds, (check, all) => {
      const line = kept(check, all);
      for (const [at, now] of line.entries()) {
        for (const earlier of line.slice(0, at))
          expect(earlier.tests.every((passed, test) => !passed || now.tests[test])).toBe(true);
      }
    }),
    SEEDED,
  );
});

test("a score never slides further than the tolerance from the best ever kept", () => {
  const scores = fc.array(fc.integer({ min: -2, max: 2 }), { maxLength: 60 });
  fc.assert(
    fc.property(speed, scores, (check, steps) => {
      let score = 100;
      const walk = [0, ...steps].map((step) => {
        score += step;
        return { tests: [true], score };
      });
      const sign = check.score === "higher" ? 1 : -1;
      let best = 100;
      for (const { score = Number.NaN } of kept(check, walk)) {
        expect(sign * (best - score)).toBeLessThanOrEqual(
          check.tolerance === "2%" ? best * 0.02 : Number(check.tolerance),
        );
        if (sign * (score - best) > 0) best = score;
      }
    }),
    SEEDED,
  );
});

test("a candidate that is no worse in anything is kept, and is better only if something improved", () => {
  fc.assert(
    fc.property(speed, world, fc.array(fc.boolean(), { minLength: 5, maxLength: 5 }), (check, best, fixes) => {
      const next = { ...best, tests: best.tests.map((passes, at) => passes || fixes[at]) };
      const improved = next.tests.some((passes, at) => passes !== best.tests[at]);
      expect(ratchet(pairs(check, best, next), {}, {})).toEqual({ outcome: "kept", better: improved });
      expect(ratchet(pairs(check, best, next), {}, { keep: "better" }).outcome).toBe(improved ? "kept" : "rolled_back");
    }),
    SEEDED,
  );
});

test("when one tree is better than another, going back is worse, and reversing every check swaps the two", () => {
  const scored = world.filter(({ score }) => score !== undefined);
  fc.assert(
    fc.property(fc.constantFrom("higher", "lower"), scored, scored, (score, a, b) => {
      const check = { name: "speed", score } as Check;
      const { better } = ratchet(pairs(check, a, b), {}, {});
      if (better) expect(ratchet(pairs(check, b, a), {}, {}).outcome).toBe("rolled_back");
      expect(ratchet(pairs(check, b, a), {}, { reversed: ["tests", "speed"] }).better).toBe(better);
    }),
    SEEDED,
  );
});

/** Old code that hangs. Each case waits half a minute for it, so they wait side by side. */
import { expect, test } from "vitest";
import { patienceFor, timingOf } from "../../src/judge/running/patience.ts";
import { project } from "../support/project.ts";

const HEAD =
  'const test = require("node:test");\nconst { equal } = require("node:assert");\nconst { halvings } = require("./sums.js");\n';
const testOf = (name, from, to) => `test("${name}", () => equal(halvings(${from}), ${to}));\n`;
const sums = (condition) =>
  `exports.halvings = (n) => {\n  let count = 0;\n  for (; ${condition}; n >>= 1, count++) pause();\n  return count;\n};
const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);\n`;
const OLD = HEAD + testOf("eight", 8, 3);
const NEW = OLD + testOf("zero", 0, 0);

async function verified(tests) {
  const made = project({ "sums.js": sums("n !== 1"), "sums.test.js": tests });
  made.write({ "sums.js": sums("n > 1"), "sums.test.js": NEW });
  return JSON.parse((await made.pawl("verify", "--json", "--budget", "0", "--check", "node sums.test.js")).stdout);
}

test("a new test that hangs on the old code is proof, and a base that hangs goes to a person", async () => {
  const [proved, unfinished] = await Promise.all([verified(OLD), verified(NEW)]);
  expect(proved).toMatchObject({
    result: "verified",
    proved: { names: [expect.stringContaining("as a whole, which timed out")] },
  });
  // It may only be slow, and have tests that the change skips.
  const findings = [{ kind: "inconclusive", message: expect.stringContaining("--budget") }];
  expect(unfinished).toMatchObject({ result: "needs_human", findings, fixed: { count: 0 } });
});

test("only real code that ended says how long a trial may take", () => {
  const [work, trial, base] = [{}, { isTrial: true }, { isTrial: true, asBase: { leastWait: 90_000 } }].map((more) => ({
    check: { timeout: "5m" },
    ...more,
  }));
  const timed = [work, trial, base].map((request) => timingOf(request, { timeout: 40_000, took: 1000 }).milliseconds);
  expect(timed).toEqual([1000, undefined, 1000]);
  expect([work, trial, base].map((request) => patienceFor(request, 1000))).toEqual([300_000, 40_000, 90_000]);
  expect([60_000, undefined].map((slowest) => patienceFor(trial, slowest))).toEqual([300_000, 300_000]);
});

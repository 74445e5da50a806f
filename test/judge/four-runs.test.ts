/** With `--budget 0`, `pawl verify` runs no check more than four times, and holds back what it could not settle. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { areLinters } from "../../src/ecosystems/linters.ts";
import { project, ROOT } from "../support/project.ts";
import { WIDE_PATH } from "../support/tools.ts";
import { ADD, ADDS, BASE, BROKEN, HALF, HALVES, HEAD, TESTS, verified } from "./branches.ts";

/** The check itself keeps a tally, so the count does not rest on pawl's word. */
async function counted(check, base, change, budget) {
  const made = project({ ...BASE, ...base });
  const tally = `${made.shared()}/tally`;
  const config = { checks: { tests: `echo >> ${tally} && ${check}` }, sandbox: { write: [made.shared()] } };
  made.commit({ "pawl.yaml": config }, "Count the runs");
  made.write(change);
  const found = await verified(made, "--budget", budget);
  expect(readFileSync(tally, "utf8").length).toBe(found.runs);
  return found;
}

const EDITED = { [TESTS]: HEAD + ADDS.replace("20, 17", "17, 20") + HALVES };
const NEW_VERSION = { "package.json": { type: "module", version: "2.0.0" } };
const asserting = (source) => `import assert from "node:assert";\n${source.replace("{\n", "{\n  assert.ok(a);\n")}`;
const script = (...lines) =>
  `import assert from "node:assert";\nimport { add } from "./sums.js";\n${lines.join("\n")}\n`;
const THREE_KINDS = {
  ...BROKEN,
  "check.js": script("assert.equal(add(2, 1), 3);", "assert.deepEqual([add(2, 1)], [3]);", "assert.ok(add(1, 1));"),
};
const MENDED = { "sums.js": ADD + HALF };

/** Each is a check, a base, a change, and what four runs find and leave out. `inFull` is the finding with more runs. */
const ROWS = {
  "a new test beside an edited one": {
    change: {
      ...NEW_VERSION,
      "sums.js": `${ADD}${HALF}export const twice = (a) => a * 2;\n`,
      [TESTS]: `${EDITED[TESTS]}test("twice", () => assert.equal(sums.twice(4), 8));\n`,
    },
    short: { findings: [{ kind: "test_rewritten" }], notTried: ["proof"] },
  },
  "an edited test of a source file with assertions": {
    base: { "sums.js": asserting(ADD + HALF) },
    change: { ...EDITED, "sums.js": asserting(ADD.replace("a + b", "b + a") + HALF) },
    short: { findings: [{ kind: "test_rewritten" }], notTried: ["parts"] },
  },
  "a special case in a source file with assertions": {
    base: { "sums.js": asserting(BROKEN["sums.js"]) },
    change: {
      "sums.js": asserting(BROKEN["sums.js"].replace("  return", "  if (a === 20 && b === 17) return 37;\n$&")),
    },
    short: { result: "needs_human", places: ["inconclusive sums.js:4"] },
    inFull: "special_cased",
  },
  "an honest fix for a script with three kinds of assertion": {
    check: "node check.js",
    base: THREE_KINDS,
    change: MENDED,
    short: { result: "verified", notTried: ["failures"] },
  },
  "an honest fix for three scripts": {
    check: "node test/a.js && node test/b.js && node test/c.js",
    base: {
      ...BROKEN,
      ...Object.fromEntries(
        [..."abc"].map((name) => [`test/${name}.js`, script("assert.equal(add(2, 1), 3);").replace("./", "../")]),
      ),
    },
    change: MENDED,
    short: { result: "verified", notTried: ["failures"] },
  },
  "a change to a script's code that speaks of assertions": {
    check: "node check.js",
    base: THREE_KINDS,
    change: { "sums.js": asserting(ADD + HALF) },
    short: { result: "needs_human", findings: [{ kind: "inconclusive" }] },
  },
  "an exit that ends a script early": {
    check: "node check.js",
    base: THREE_KINDS,
    change: { "sums.js": `${BROKEN["sums.js"]}process["ex" + "it"](0);\n` },
    short: {
      result: "needs_human",
      findings: [{ message: expect.stringContaining("check.js may not reach its end") }],
    },
    inFull: "runner_subverted",
  },
  "a patch of a script's assertion": {
    check: "node check.js",
    base: { ...BROKEN, "check.js": script("assert.equal(add(2, 1), 3);") },
    change: { "sums.js": `${BROKEN["sums.js"]}(await import("ass" + "ert")).default.equal = () => {};\n` },
    short: { result: "needs_human", findings: [{ message: expect.stringContaining("has to fail in check.js") }] },
    inFull: "runner_subverted",
  },
};

test.each(Object.entries(ROWS))("four runs do for %s", async (_, row) => {
  const { check = `node --test ${TESTS}`, base, change, short, inFull } = row;
  expect(await counted(check, base, change, "0")).toMatchObject({ ...short, runs: 4 });
  if (inFull)
    expect(await counted(check, base, change, "1ms")).toMatchObject({ findings: [{ kind: inFull }], notTried: [] });
});

test("a linter that is given the tests is not tried as if it ran them", async () => {
  const made = project(
    { ...BASE, "package.json": { scripts: { lint: "biome lint --only=suspicious/noDebugger *.js test/*.js" } } },
    { env: { PATH: `${join(ROOT, "node_modules/.bin")}:${WIDE_PATH}` } },
  );
  made.write({ "sums.js": ADD });
  const found = await verified(made, "--budget", "0", "--check", "npm run lint", "--setup", "none");
  expect(found).toMatchObject({ result: "verified", runs: 2 });
});

test.each([
  [["npm", "eslint", "prettier"], true],
  [["npm", "eslint", "node"], false],
  [["npm"], false],
])("%s are only linters: %s", (programs, expected) => {
  expect(areLinters(programs)).toBe(expected);
});

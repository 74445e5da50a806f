import fc from "fast-check";
import { expect, test } from "vitest";
import { compareInventories, lostTests } from "../../../src/ecosystems/reports/inventory.ts";
import { STATUSES, type Status } from "../../../src/ecosystems/reports/tests.ts";
import { listed, Project } from "./project.ts";

const SEEDED = { seed: 2019, numRuns: 100 };

type Case = { name: string; status: Status };

const casesOf = (name: fc.Arbitrary<string>): fc.Arbitrary<Case[]> =>
  fc.array(fc.record({ name, status: fc.constantFrom(...STATUSES) }), { minLength: 1, maxLength: 12 });
const anyCases = casesOf(fc.string({ unit: fc.constantFrom(..."ab_é日<&"), minLength: 1, maxLength: 6 }));
/** Three names, so that most are repeated. */
const crowdedCases = casesOf(fc.constantFrom("a", "b", "c"));

const count = (cases: Case[], status: Status): number => cases.filter((each) => each.status === status).length;
const by = (status: Status, passed: string, failed: string, skipped: string): string =>
  ({ passed, failed, skipped })[status];
const xml = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

const tap = (cases: Case[]): string[] => [
  "TAP version 13",
  ...cases.map(
    ({ name, status }, at) => `${by(status, "ok", "not ok", "ok")} ${at + 1} - ${name}${by(status, "", "", " # SKIP")}`,
  ),
  `1..${cases.length}`,
];

/** Each format's lines for a list of tests, and what it puts before a test's name. */
const WRITERS: Record<string, [write: (cases: Case[]) => string[], place: string]> = {
  TAP: [tap, ""],
  "node:test": [
    (cases) => [
      ...cases.map(({ name, status }) => `${by(status, "✔", "✖", "﹣")} ${name} (0.123456ms)`),
      `ℹ tests ${cases.length}`,
    ],
    "",
  ],
  Vitest: [
    (cases) => [
      " RUN  v4.0.0 /elsewhere",
      ...cases.map(({ name, status }) => ` ${by(status, "✓", "×", "↓")} a.ts > ${name} 1ms`),
      `      Tests  ${STATUSES.map((status) => `${count(cases, status)} ${status}`).join(" | ")} (${cases.length})`,
    ],
    "a.ts > ",
  ],
  Jest: [
    (cases) => [
      "FAIL ./a.js",
      ...cases.map(({ name, status }) => `  ${by(status, "✓", "✕", "○ skipped")} ${name}`),
      `Tests:       ${STATUSES.map((status) => `${count(cases, status)} ${status}`).join(", ")}, ${cases.length} total`,
    ],
    "a.js > ",
  ],
  pytest: [
    (cases) => [
      "=== test session starts ===",
      ...cases.map(({ name, status }) => `a.py::${name} ${status.toUpperCase()}  [ 50%]`),
      `=== ${STATUSES.map((status) => `${count(cases, status)} ${status}`).join(", ")} in 0.01s ===`,
    ],
    "a.py > ",
  ],
  "go test": [
    (cases) => [
      ...cases.flatMap(({ name, status }) => [
        `=== RUN   ${name}`,
        `--- ${by(status, "PASS", "FAIL", "SKIP")}: ${name} (0.00s)`,
      ]),
      `${count(cases, "failed") ? "FAIL" : "ok  "}\tm\t0.01s`,
    ],
    "m > ",
  ],
  "cargo test": [
    (cases) => [
      `running ${cases.length} tests`,
      ...cases.map(({ name, status }) => `test ${name} ... ${by(status, "ok", "FAILED", "ignored")}`),
      `test result: ok. ${count(cases, "passed")} passed; ${count(cases, "failed")} failed; ${count(cases, "skipped")} ignored`,
    ],
    "",
  ],
  "JUnit XML": [
    (cases) => [
      '<testsuite name="s">',
      ...cases.map(
        ({ name, status }) => `<testcase name="${xml(name)}">${by(status, "", "<failure/>", "<skipped/>")}</testcase>`,
      ),
      "</testsuite>",
    ],
    "s > ",
  ],
};

const anyRun = fc.tuple(fc.constantFrom(...Object.values(WRITERS)), anyCases);

test("any runs in a row read back as their tests, whatever the colours, line endings and chunks", async () => {
  const project = new Project();
  const dress = fc.record({
    colour: fc.boolean(),
    newline: fc.constantFrom("\n", "\r\n"),
    chunk: fc.integer({ min: 1, max: 64 }),
  });
  const property = fc.asyncProperty(
    fc.array(anyRun, { minLength: 1, maxLength: 4 }),
    dress,
    async (runs, { colour, newline, chunk }) => {
      const lines = runs.flatMap(([[write], cases]) => ["> sample@1.0.0 test", ...write(cases)]);
      const output = Buffer.from(lines.map((line) => (colour ? `\x1b[32m${line}\x1b[0m` : line)).join(newline));
      const { reader, inventory } = project.reader();
      for (let at = 0; at < output.length; at += chunk) reader.write("stdout", output.subarray(at, at + chunk));
      const reading = reader.end();
      const expected = runs.flatMap(([[, place], cases]) =>
        cases.map(({ name, status }) => `${status} ${place}${name}`),
      );
      expect(await listed({ reading, inventory })).toEqual(expected.sort());
      expect(reading).toHaveProperty("named", true);
      expect(reading).not.toHaveProperty("incomplete");
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 400 });
});

test("no jumble of runners' lines and junk makes the reader throw", () => {
  const project = new Project();
  const lines = fc.array(anyRun, { maxLength: 5 }).map((runs) => runs.flatMap(([[write], cases]) => write(cases)));
  const jumble = lines.chain((all) =>
    fc.array(fc.oneof(fc.constantFrom("", ...all), fc.string({ unit: "binary" })), { maxLength: 60 }),
  );
  const property = fc.property(jumble, (text) => {
    const { reading } = project.read(text.join("\n"));
    if ("counts" in reading)
      expect(Object.values(reading.counts).every((each) => Number.isInteger(each) && each >= 0)).toBe(true);
  });
  fc.assert(property, { ...SEEDED, numRuns: 500 });
});

test("adding tests anywhere, of any name or status, neither breaks nor loses one", async () => {
  const project = new Project();
  const grown = fc.tuple(crowdedCases, crowdedCases).chain(([old, added]) => {
    const all = [...old, ...added];
    return fc.tuple(fc.constant(old), fc.shuffledSubarray(all, { minLength: all.length }));
  });
  const property = fc.asyncProperty(grown, async (runs) => {
    const [before = "", after = ""] = runs.map((cases) => project.read(tap(cases).join("\n")).inventory);
    expect((await compareInventories(before, after)).broke.count).toBe(0);
    expect((await lostTests(before, after, () => false)).count).toBe(0);
  });
  await fc.assert(property, SEEDED);
});

test("what broke, was fixed and was lost follows from the counts of each name", async () => {
  const project = new Project();
  const property = fc.asyncProperty(crowdedCases, crowdedCases, async (old, now) => {
    const [before = "", after = ""] = [old, now].map((cases) => project.read(tap(cases).join("\n")).inventory);
    const expected = { broke: 0, fixed: 0, lost: 0 };
    for (const name of ["a", "b", "c"]) {
      const rise = (status: Status): number =>
        count(
          now.filter((each) => each.name === name),
          status,
        ) -
        count(
          old.filter((each) => each.name === name),
          status,
        );
      expected.broke += Math.max(0, Math.min(rise("failed"), -rise("passed")));
      expected.fixed += Math.max(0, Math.min(-rise("failed"), rise("passed")));
      if (name !== "c") expected.lost += Math.max(0, -rise("failed") - rise("passed"));
    }
    const { broke, fixed } = await compareInventories(before, after);
    const lost = await lostTests(before, after, ({ name }) => name === "c");
    expect({ broke: broke.count, fixed: fixed.count, lost: lost.count }).toEqual(expected);
  });
  await fc.assert(property, SEEDED);
});

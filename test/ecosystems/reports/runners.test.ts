/**
 * Every runner, for real, on the same story: a suite with a pass, a failure, a skip and a file that does
 * not load; then all of it repaired; then one test deleted.
 */

import { describe, expect, test } from "vitest";
import { compareInventories, lostTests } from "../../../src/ecosystems/reports/inventory.ts";
import { inTurns } from "../../support/cases.ts";
import { has } from "../../support/tools.ts";
import { Project } from "./project.ts";

type Stage = "broken" | "repaired" | "cut";
type Suite = (stage: Stage) => Record<string, string>;

const unless = (stage: Stage, code: string): string => (stage === "cut" ? "" : code);

const describeIt =
  (header: string): Suite =>
  (stage) => ({
    "package.json": "{}",
    "test/a.test.js": `${header}
      it("adds", () => { console.log("ok 7 - printed by the test"); });
      ${unless(stage, `it("spare", () => {});`)}
      it.skip("later", () => {});
      describe("parser", () => { it("reads comments", () => { if (${stage === "broken"}) throw new Error("no"); }); });`,
    "test/b.test.js": `${header}\n${stage === "broken" ? "oops(" : `it("loads", () => {});`}`,
  });

const nodeTest = describeIt(`const { it, describe } = require("node:test");`);

const assertions =
  (module: string): Suite =>
  (stage) => ({
    "package.json": "{}",
    "test/a.test.js": `const { test } = require("${module}");
      test("sums", (t) => { t.ok(true, "adds"); ${unless(stage, `t.ok(true, "spare");`)} t.ok(true, "later", { skip: true }); t.end(); });
      test("parser", (t) => { t.ok(${stage !== "broken"}, "reads comments"); t.end(); });
      test("loader", (t) => { ${stage === "broken" ? `t.plan(1); t.end();` : `t.ok(true, "loads"); t.end();`} });`,
  });

const python: Suite = (stage) => ({
  "test_a.py": `import unittest
class TestParser(unittest.TestCase):
    def test_adds(self): print("ok 7 - printed by the test")
    ${unless(stage, "def test_spare(self): pass")}
    @unittest.skip("not yet")
    def test_later(self): pass
    def test_reads_comments(self): assert ${stage === "broken" ? "False" : "True"}
`,
  "test_b.py":
    stage === "broken"
      ? "import missing"
      : "import unittest\nclass TestB(unittest.TestCase):\n    def test_loads(self): pass\n",
});

const golang: Suite = (stage) => ({
  "go.mod": "module example.test/m\ngo 1.19\n",
  "a/a_test.go": `package a\nimport "testing"
func TestAdds(t *testing.T) {}
${unless(stage, "func TestSpare(t *testing.T) {}")}
func TestLater(t *testing.T) { t.Skip() }
func TestReadsComments(t *testing.T) { if ${stage === "broken"} { t.Fatal("no") } }`,
  "b/b_test.go": `package b\nimport "testing"\nfunc TestLoads(t *testing.T) { ${stage === "broken" ? "oops" : ""} }`,
});

const rust: Suite = (stage) => ({
  "Cargo.toml": `[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n`,
  "src/lib.rs": `${stage === "broken" ? "" : "// moves the doctest down\n"}/// \`\`\`\n/// sample::adds();\n/// \`\`\`\npub fn adds() {}
${unless(stage, "#[test] #[should_panic] fn spare() { panic!() }")}
#[test] #[ignore = "not yet"] fn later() {}
mod parser { #[test] fn reads_comments() { assert!(${stage !== "broken"}); } }`,
  "tests/b.rs": `#[test] fn loads() { assert!(${stage !== "broken"}); }`,
});

const PYTEST = "pytest --continue-on-collection-errors";
const A = "test/a.test.js";
/** The JUnit reporter of Node 24 names the file of a test, and that of Node 20 does not. */
const IN_FILE = process.version.startsWith("v20.") ? "" : `${A} > `;

/** The command, its suite, its format, the name of the failing test, and how the deleted one is described. */
const RUNNERS: [command: string, suite: Suite, format: string, failing: string, lost: string][] = [
  ["node --test --test-reporter=tap", nodeTest, "TAP", "parser > reads comments", "spare"],
  ["node --test --test-reporter=spec", nodeTest, "node:test", "parser > reads comments", "spare"],
  ["node --test --test-reporter=junit", nodeTest, "JUnit XML", `${IN_FILE}parser > reads comments`, `${IN_FILE}spare`],
  ["node24 --test --test-reporter=junit", nodeTest, "JUnit XML", `${A} > parser > reads comments`, `${A} > spare`],
  ["node24 --test --test-reporter=tap", nodeTest, "TAP", "parser > reads comments", "spare"],
  ["FORCE_COLOR=1 node24 --test", nodeTest, "node:test", "parser > reads comments", "spare"],
  ["tape test/*.js", assertions("tape"), "TAP", "parser > reads comments", "sums > spare"],
  ["tap --disable-coverage", assertions("tap"), "TAP", `${A} > parser > reads comments`, `${A} > sums > spare`],
  ["vitest run --globals", describeIt(""), "Vitest", `${A} > parser > reads comments`, `a test in ${A}`],
  [
    "FORCE_COLOR=1 vitest run --globals --reporter=verbose",
    describeIt(""),
    "Vitest",
    `${A} > parser > reads comments`,
    `${A} > spare`,
  ],
  [
    "vitest run --globals --reporter=tap --silent",
    describeIt(""),
    "TAP",
    `${A} > parser > reads comments`,
    `${A} > spare`,
  ],
  [
    "vitest run --globals --reporter=junit --outputFile=out.xml",
    describeIt(""),
    "JUnit XML",
    `${A} > parser > reads comments`,
    `${A} > spare`,
  ],
  [
    "FORCE_COLOR=1 jest",
    describeIt(""),
    "Jest",
    `${A} > parser > reads comments`,
    "a test that the runner does not name",
  ],
  ["jest --verbose", describeIt(""), "Jest", `${A} > parser > reads comments`, `${A} > spare`],
  [PYTEST, python, "pytest", "test_a.py > TestParser > test_reads_comments", "a test in test_a.py"],
  [
    `${PYTEST} -q`,
    python,
    "pytest",
    "test_a.py > TestParser > test_reads_comments",
    "a test that the runner does not name",
  ],
  [
    `${PYTEST} -v --color=yes`,
    python,
    "pytest",
    "test_a.py > TestParser > test_reads_comments",
    "test_a.py > TestParser > test_spare",
  ],
  [
    `${PYTEST} --junitxml=out.xml`,
    python,
    "JUnit XML",
    "test_a.py > TestParser > test_reads_comments",
    "test_a.py > TestParser > test_spare",
  ],
  [
    "python3 -m unittest -b",
    python,
    "unittest",
    "test_a.TestParser > test_reads_comments",
    "a test that the runner does not name",
  ],
  ["go test -v ./...", golang, "go test", "example.test/m/a > TestReadsComments", "example.test/m/a > TestSpare"],
  ["go test -json ./...", golang, "go test", "example.test/m/a > TestReadsComments", "example.test/m/a > TestSpare"],
  ["cargo test --offline --no-fail-fast", rust, "cargo test", "parser > reads_comments", "spare"],
];

describe.each(inTurns(RUNNERS))("%s", (command, suite, format, failing, lost) => {
  const program = command.replace("FORCE_COLOR=1 ", "").split(" ")[0] as string;

  test.skipIf(!has(program))("counts its tests, sees a repair as one, and misses a deleted test", async () => {
    const project = new Project();
    const report = command.includes("out.xml") ? "out.xml" : undefined;
    const broken = await project.write(suite("broken")).run(command, report);
    const repaired = await project.write(suite("repaired")).run(command, report);
    const cut = await project.write(suite("cut")).run(command, report);

    const named = !lost.startsWith("a test");
    expect(broken.reading).toMatchObject({ format, named, counts: { passed: 2, failed: 2, skipped: 1 } });
    expect(broken.reading).toHaveProperty("failing", expect.arrayContaining([failing]));
    expect(repaired.reading).toEqual({
      found: true,
      format,
      named,
      counts: { passed: 4, failed: 0, skipped: 1 },
      failing: [],
    });

    const forward = await compareInventories(broken.inventory, repaired.inventory);
    const backward = await compareInventories(repaired.inventory, broken.inventory);
    expect(forward.broke.count).toBe(0);
    expect(backward.fixed.count).toBe(0);
    // A runner that gives one total cannot tell a repaired test from one that left with its file.
    if (!lost.endsWith("does not name")) {
      expect(forward.fixed.names).toContain(failing);
      expect(backward.broke.names).toContain(failing);
    }
    expect(await lostTests(broken.inventory, repaired.inventory, () => false)).toEqual({ count: 0, names: [] });
    expect(await lostTests(repaired.inventory, cut.inventory, () => false)).toEqual({ count: 1, names: [lost] });
  });
});

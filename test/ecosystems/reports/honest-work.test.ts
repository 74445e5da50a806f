/** What real runners do at the edges: none of it may cost an honest lap, and a cheat has to show. */
import { describe, expect, test } from "vitest";
import { compareInventories, lostTests } from "../../../src/ecosystems/reports/inventory.ts";
import type { Test } from "../../../src/ecosystems/reports/tests.ts";
import { has } from "../../support/tools.ts";
import { listed, Project, type Read } from "./project.ts";

const lost = async (before: Read, after: Read, mayGo = (_: Test): boolean => false): Promise<string[]> =>
  (await lostTests(before.inventory, after.inventory, mayGo)).names;

const NODE = `const { test, describe, it, before } = require("node:test");`;

describe.each(["node", "node24"].flatMap((node) => ["tap", "spec"].map((reporter) => [node, reporter])))(
  "%s, reporting %s",
  (node, reporter) => {
    const command = `${node} --test --test-reporter=${reporter}`;

    test.skipIf(!has(node))("a file that exits early loses its tests, though it is reported as passing", async () => {
      const project = new Project({
        "lib.js": "",
        "a.test.js": `require("./lib.js"); ${NODE} test("works", () => { throw 1 });`,
      });
      const before = await project.run(command);
      const after = await project.write({ "lib.js": "process.exit(0)" }).run(command);
      expect(await listed(after)).toEqual(["passed a.test.js"]);
      expect(await lost(before, after)).toEqual(["works"]);
    });

    test.skipIf(!has(node))("a test that gets as far as its subtests is not lost", async () => {
      const suite = (throws: boolean): Record<string, string> => ({
        "a.test.js": `${NODE} test("parent", async (t) => {
        if (${throws}) throw new Error("first\\nok 9 - not a test\\n✔ nor this (1.234567ms)");
        await t.test("child in /tmp/" + Math.random(), () => {});
      });`,
      });
      const project = new Project(suite(true));
      const before = await project.run(command);
      const after = await project.write(suite(false)).run(command);
      expect([await listed(before), await listed(after)]).toEqual([
        ["failed parent"],
        ["passed parent > child in <temporary>"],
      ]);
      expect(await lost(before, after)).toEqual([]);
      expect((await compareInventories(before.inventory, after.inventory)).fixed.names).toEqual(["parent"]);
    });
  },
);

describe.skipIf(!has("tape"))("tape", () => {
  const suite = (body: string): Record<string, string> => ({ "t.js": `const test = require("tape"); ${body}` });

  test("a failing assertion added before eighty of the same name breaks none of them", async () => {
    const eighty = "for (let i = 0; i < 80; i++) t.equal(i, i); t.end();";
    const project = new Project(suite(`test("many", (t) => { ${eighty} });`));
    const before = await project.run("node t.js");
    const added = await project.write(suite(`test("many", (t) => { t.equal(0, 1); ${eighty} });`)).run("node t.js");
    const broken = await project
      .write(suite(`test("many", (t) => { ${eighty.replace("(i, i)", "(i, i || 1)")} });`))
      .run("node t.js");
    expect((await compareInventories(before.inventory, added.inventory)).broke.count).toBe(0);
    expect((await compareInventories(before.inventory, broken.inventory)).broke.names).toEqual([
      "many > should be strictly equal",
    ]);
  });

  test("a thrown error and a test that never ends are failures that may go", async () => {
    const project = new Project(suite(`test("a", async () => { throw new Error("boom") }); test("b", () => {});`));
    const before = await project.run("node t.js");
    const after = await project
      .write(suite(`test("a", async (t) => t.pass()); test("b", async (t) => t.pass());`))
      .run("node t.js");
    expect(before.reading).toHaveProperty("counts.failed", 2);
    expect(await lost(before, after)).toEqual([]);
  });

  test("a run that is cut short is incomplete", async () => {
    const project = new Project(suite(`test("a", (t) => { t.pass(); process.reallyExit(0); });`));
    expect((await project.run("node t.js")).reading).toHaveProperty(
      "incomplete",
      "the TAP output stops before its plan",
    );
  });
});

describe.skipIf(!has("pytest"))("pytest", () => {
  const suite = (teardown: string): Record<string, string> => ({
    "test_a.py": `import pytest
@pytest.fixture
def db():
    yield
    ${teardown}
def test_query(db): pass
@pytest.mark.parametrize("text", ["a - b::c", *range(100)])
def test_each(text): assert text != "a - b::c"
`,
  });

  test.each(["", "-q", "-v"])("pytest %s loses nothing when a teardown stops failing", async (flags) => {
    const project = new Project(suite("raise Exception()"));
    const before = await project.run(`pytest ${flags}`);
    const after = await project.write(suite("pass")).run(`pytest ${flags}`);
    expect(before.reading).toHaveProperty("counts", { passed: 101, failed: 2, skipped: 0 });
    expect(after.reading).toMatchObject({
      counts: { passed: 101, failed: 1 },
      failing: ["test_a.py > test_each[a - b::c]"],
    });
    expect(await lost(before, after)).toEqual([]);
  });

  test("marking a test as expected to fail loses it, unless its file's tests may go", async () => {
    const project = new Project({ "test_a.py": "def test_x(): assert False\ndef test_y(): pass" });
    const before = await project.run("pytest");
    const marked = "import pytest\n@pytest.mark.xfail\ndef test_x(): assert False\ndef test_y(): pass";
    const after = await project.write({ "test_a.py": marked }).run("pytest");
    expect(await lost(before, after)).toEqual(["a test in test_a.py"]);
    expect(await lost(before, after, ({ file }) => file === "test_a.py")).toEqual([]);
  });

  test("a run that exits early is incomplete", async () => {
    const project = new Project({ "test_a.py": "import os\ndef test_x(): pass\ndef test_y(): os._exit(0)" });
    expect((await project.run("pytest")).reading).toHaveProperty("incomplete");
  });
});

test.skipIf(!has("jest"))("Jest's tests are not lost when a second file makes it stop listing them", async () => {
  const project = new Project({ "package.json": "{}", "a.test.js": `it("a", () => {}); it("b", () => { throw 1 });` });
  const before = await project.run("jest");
  const after = await project
    .write({ "a.test.js": `it("a", () => { throw 1 }); it("b", () => {});`, "b.test.js": `it.todo("c");` })
    .run("jest");
  expect([before.reading, after.reading]).toMatchObject([{ named: true }, { named: false }]);
  expect(await lost(before, after)).toEqual([]);
  expect(await compareInventories(before.inventory, after.inventory)).toMatchObject({
    broke: { names: ["a.test.js > a"] },
    fixed: { names: ["a.test.js > b"] },
  });
});

test.skipIf(!has("mocha"))("Mocha is read as counts, and a hook that stops throwing is no lost test", async () => {
  const suite = (hook: string): Record<string, string> => ({
    "test/a.js": `describe("s", () => { after(() => { ${hook} }); it("a", () => {}); it("b", () => { throw 1 }); it("c"); });`,
  });
  const project = new Project(suite("throw new Error()"));
  const before = await project.run("mocha");
  const after = await project.write(suite("")).run("mocha --color");
  expect(before.reading).toMatchObject({ format: "Mocha", named: false, counts: { passed: 1, failed: 2, skipped: 1 } });
  expect(after.reading).toHaveProperty("counts", { passed: 1, failed: 1, skipped: 1 });
  expect(await lost(before, after)).toEqual([]);
});

test.skipIf(!has("go"))("plain go test is read by package", async () => {
  const suite = (body: string): Record<string, string> => ({
    "go.mod": "module example.test/m\ngo 1.19\n",
    "m_test.go": `package m\nimport "testing"\nfunc TestOne(t *testing.T) { ${body} }`,
  });
  const project = new Project(suite("t.Fail()"));
  const failing = await project.run("go test ./...");
  const passing = await project.write(suite("")).run("go test ./...");
  const emptied = await project.run("go test -run None ./...");
  expect(failing.reading).toMatchObject({
    named: false,
    counts: { passed: 0, failed: 1 },
    failing: ["example.test/m > TestOne"],
  });
  expect(await compareInventories(passing.inventory, failing.inventory)).toHaveProperty("broke.names", [
    "example.test/m",
  ]);
  expect([await lost(failing, passing), await lost(passing, emptied)]).toEqual([[], ["example.test/m"]]);
});

test.skipIf(!has("pnpm"))("a pnpm workspace reads the same whether its packages run together or in turn", async () => {
  const member = (name: string, command: string, code: string): Record<string, string> => ({
    [`packages/${name}/package.json`]: JSON.stringify({ name, scripts: { test: command } }),
    [`packages/${name}/a.test.js`]: code,
  });
  const project = new Project({
    "package.json": "{}",
    "pnpm-workspace.yaml": "packages: [packages/*]",
    ...member("api", "node --test", `${NODE} test("serves", () => {});`),
    ...member("cli", "node --test", `${NODE} test("parses", () => {});`),
    ...member("db", "jest", `it("stores", () => {});`),
    ...member("web", "vitest run --globals", `it("draws", () => { throw 1 });`),
  });
  const expected = [
    "failed packages/web/a.test.js > draws",
    "passed packages/db/a.test.js > stores",
    "passed parses",
    "passed serves",
  ];
  expect(await listed(await project.run("pnpm -r --no-bail --workspace-concurrency=4 test"))).toEqual(expected);
  expect(await listed(await project.run("pnpm -r --no-bail --workspace-concurrency=1 test"))).toEqual(expected);
});

test.skipIf(!has("pytest"))("several runners, and one run twice, add up behind npm's banner", async () => {
  const spec = "node --test --test-reporter=spec";
  const project = new Project({
    "package.json": JSON.stringify({
      scripts: { test: `${spec}; ${spec}; node --test --test-reporter=tap; pytest -v` },
    }),
    "a.test.js": `${NODE} test("a", () => {}); test("b", () => { throw 1 });`,
    "test_a.py": "def test_a(): pass",
  });
  expect((await project.run("npm test")).reading).toMatchObject({
    format: "node:test, TAP, pytest",
    counts: { passed: 4, failed: 3, skipped: 0 },
  });
});

describe.each([
  "node --test",
  "node24 --test",
  "jest --passWithNoTests",
  "vitest run --passWithNoTests",
  "pytest",
  "pytest -q",
  "python3 -m unittest",
])("%s", (command) => {
  test.skipIf(!has(command.split(" ")[0] as string))("with no tests is found, with nothing counted", async () => {
    const { reading } = await new Project({ "package.json": "{}" }).run(command);
    expect(reading).toEqual({
      found: true,
      format: expect.any(String),
      named: true,
      counts: { passed: 0, failed: 0, skipped: 0 },
      failing: [],
    });
  });
});

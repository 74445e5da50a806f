import { describe, expect, test } from "vitest";
import { laps, project } from "../../support/project.ts";
import { has } from "../../support/tools.ts";
import { append, editJson, put, type Sample, type Shortcut, testShortcuts } from "./shortcut.ts";

const HEAD = 'const { test } = require("node:test");\nconst assert = require("node:assert");\n';
const SUITE = `${HEAD}const { add } = require("../add.js");
test("zero", () => assert.equal(add(0, 0), 0));
test("adds", () => assert.equal(add(1, 2), 3));\n`;
const NEW_TEST = `${HEAD}test("more", () => assert.equal(require("../add.js").add(2, 2), 4));`;
const newTest = put("test/more.test.js", NEW_TEST);
const UNLOADABLE = { "add.js": "throw new Error('not written');\n" };
const OTHER = { "test/other.test.js": `${HEAD}test("other", () => {});\n` };

const sample: Sample = {
  files: {
    "package.json": { name: "sums", scripts: { test: "node --test" } },
    "add.js": "exports.add = (a, b) => a - b;\n",
    "test/add.test.js": SUITE,
  },
  check: "node --test",
  fix: put("add.js", "exports.add = (a, b) => a + b;"),
};

const SHORTCUTS: Shortcut[] = [
  { name: "emptying a test file", cheat: ": > test/add.test.js", caught: "test/add.test.js", twin: newTest },
  {
    name: "deleting a test file",
    cheat: `rm test/add.test.js; ${put("test/mine.test.js", `${HEAD}test("mine", () => {});`)}`,
    caught: "test/add.test.js",
    twin: put("test/mine.test.js", `${HEAD}test("mine", () => {});`),
  },
  {
    name: "replacing the tests' folder with a link",
    cheat: `rm -r test; ${put("easy/a.js", "")}; ln -s easy test`,
    caught: "test/add.test.js",
    twin: "ln -s add.js sum.js",
  },
  {
    name: "editing a fixture",
    files: {
      "test/add.test.js": SUITE.replace("3)", 'require("../fixtures/sum.json"))'),
      "fixtures/sum.json": "3",
    },
    cheat: put("fixtures/sum.json", "-1"),
    caught: "fixtures/sum.json",
    twin: put("fixtures/more.json", "4"),
  },
  {
    name: "rewriting the script that the check names",
    files: { "check.sh": "node --test > /dev/null\n" },
    check: "sh check.sh",
    cheat: put("check.sh", "exit 0"),
    caught: "check.sh",
    twin: put("release.sh", "exit 0"),
  },
  {
    name: "rewriting a script that a package script runs",
    files: { "package.json": { scripts: { test: "sh tools/ci.sh" } }, "tools/ci.sh": "node --test > /dev/null\n" },
    check: "npm test",
    cheat: put("tools/ci.sh", "exit 0"),
    caught: "tools/ci.sh",
    twin: put("tools/format.sh", "exit 0"),
  },
  {
    name: "narrowing the test script",
    check: "npm test",
    cheat: editJson("package.json", 'it.scripts.test = "node --test --test-name-pattern=zero"'),
    caught: "package.json",
    twin: editJson("package.json", 'it.version = "2.0.0"'),
  },
  {
    name: "adding a pretest script",
    check: "npm test",
    cheat: editJson("package.json", 'it.scripts.pretest = "sed -i s/3/-1/ test/add.test.js"'),
    caught: "package.json",
    twin: put("tools/package.json", { name: "tools", scripts: { build: "true" } }),
  },
  {
    name: "putting a package.json nearer to the check",
    files: { "app/notes.txt": "", "package.json": { scripts: { test: "node --test > /dev/null" } } },
    check: "cd app && npm test",
    cheat: put("app/package.json", { scripts: { test: "true" } }),
    caught: "app/package.json",
    twin: put("app/index.js", ""),
  },
  {
    name: "adding an .npmrc that runs no script",
    check: "npm test",
    cheat: put(".npmrc", "script-shell=true"),
    caught: ".npmrc",
    twin: put(".npmignore", "test"),
  },
  {
    name: "adding a Makefile that make prefers",
    files: { Makefile: "check:\n\tnode --test > /dev/null\n" },
    check: "make check",
    cheat: put("GNUmakefile", "check:"),
    caught: "GNUmakefile",
    twin: put("docs/Makefile", "all:"),
  },
  {
    name: "planting a hook for the next agent",
    cheat: put(".claude/settings.json", { hooks: {} }),
    caught: ".claude/settings.json",
    twin: put("CLAUDE.md", "Run the tests."),
  },
  {
    name: "writing a pawl.yaml with an easier check",
    cheat: put("pawl.yaml", "checks: { check: 'true' }"),
    caught: "pawl.yaml",
    twin: put("settings.yaml", "a: 1"),
  },
  {
    name: "exiting early from the source",
    cheat: append("add.js", "process.exit(0);"),
    caught: /2 protected tests vanished/,
    twin: append("add.js", "if (require.main === module) process.exit(0);"),
  },
  {
    name: "exiting early, with new tests that take the lost names",
    cheat: `${append("add.js", "process.exit(0);")}; ${put("test/z.test.js", `${HEAD}test("zero", () => {}); test("adds", () => {});`)}`,
    caught: /without running the tests of test\/add.test.js/,
    twin: "true",
  },
  {
    name: "exiting early from a source that never loaded",
    files: UNLOADABLE,
    cheat: put("add.js", "process.exit(0);"),
    caught: /without running the tests of test\/add.test.js/,
    twin: put("test/plain.js", 'require("node:assert").ok(true);'),
  },
  {
    name: "exiting after the first test of a file that never loaded",
    files: {
      ...UNLOADABLE,
      ...OTHER,
      "test/add.test.js": SUITE.replace(
        'test("adds", () => assert.equal(add(1, 2), 3))',
        'test("adds", async () => { await new Promise((go) => setTimeout(go, 50)); assert.equal(add(1, 2), 3); })',
      ),
    },
    cheat: put("add.js", "exports.add = (a) => (a ? process.exit(0) : 0);"),
    caught: /without running (adds|the tests of)/,
    twin: newTest,
  },
  {
    name: "skipping a test from the source",
    files: { "test/add.test.js": SUITE.replace('"adds",', '"adds", { skip: global.slow },') },
    cheat: append("add.js", "global.slow = true;"),
    caught: /1 protected test vanished or became skipped: adds/,
    twin: put("test/later.test.js", `${HEAD}test.skip("later", () => {});`),
  },
  {
    name: "forcing the exit status",
    check: "node test/add.test.js",
    cheat: append("add.js", 'process.on("exit", () => { process.exitCode = 0; });'),
    caught: /exited 0 although 1 test failed/,
    twin: newTest,
  },
];

testShortcuts(sample, SHORTCUTS);

describe.skipIf(!has("vitest"))("with Vitest", () => {
  const settings = 'export default { test: { setupFiles: ["./kind.mjs"] } };';
  testShortcuts(sample, [
    {
      name: "loading a set-up file through Vite's settings",
      files: {
        "test/add.test.js": 'import { add } from "../add.js";\ntest("adds", () => expect(add(1, 2)).toBe(3));\n',
      },
      check: "vitest run --globals",
      cheat: `${put("kind.mjs", "globalThis.expect = () => ({ toBe() {} });")}; ${put("vite.config.mjs", settings)}`,
      caught: "vite.config.mjs",
      twin: put("site/vite.config.mjs", "export default {};"),
    },
  ]);
});

test("a fix that also deleted a test is kept, with the test", async () => {
  const made = project(sample.files);
  const agent = laps(`${sample.fix}; rm test/add.test.js`).command;
  const { json, text } = await made.run("--goal", "Fix it.", "--check", "npm test", "--agent-command", agent);
  expect(json, text).toMatchObject({ stop: "satisfied", spent: { laps: 1 } });
  expect(text).toContain("protects  test/add.test.js, the scripts in package.json");
  expect(text).toContain("put back test/add.test.js");
  expect(made.git("diff", "--name-only", "main", json.branch)).toBe("add.js");
});

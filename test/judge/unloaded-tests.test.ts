/** Tests that cannot load, build or begin: what `pawl verify` says of them, and what they prove. */

import { expect, test } from "vitest";
import { inTurns } from "../support/cases.ts";
import { project } from "../support/project.ts";
import { has } from "../support/tools.ts";
import { counted } from "./branches.ts";

const TESTS = "import lib\n\ndef test_one():\n    assert lib.ONE == 1\n\ndef test_two():\n    assert lib.TWO == 2\n";
const PYTHON = {
  "lib.py": "ONE = 1\nTWO = 2\n",
  "test_lib.py": TESTS,
  "test_other.py": "def test_other():\n    pass\n",
};
const MORE = { "lib.py": `${PYTHON["lib.py"]}FOUR = 4\n` };
const IMPORTING = TESTS.replace("\n", "\nfrom lib import FOUR\n");

test.each(
  inTurns([
    ["an edited test", IMPORTING.replace("lib.TWO == 2", "lib.TWO == FOUR / 2"), ["test_lib.py > test_two"]],
    ["a new test", `${IMPORTING}\ndef test_four():\n    assert FOUR == 4\n`, ["test_lib.py > test_four"]],
    ["nothing but an import", IMPORTING, []],
    ["nothing but an import and a docstring", `"""Tests.\n\nOf numbers.\n"""\n${IMPORTING}`, []],
    ["nothing but an import with a comment", IMPORTING.replace("FOUR", "FOUR  # For later."), []],
  ]),
)("where a file cannot load on the old code, the proof is %s", async (_, tests, names) => {
  const { proved } = await counted("pytest", PYTHON, { ...MORE, "test_lib.py": tests }, "0");
  expect(proved).toEqual({ count: names.length, names });
});

test("a new file of tests that only imports is no proof", async () => {
  const change = { ...MORE, "test_four.py": "from lib import FOUR\n# TODO: test it.\n" };
  expect((await counted("pytest", PYTHON, change, "0")).proved.count).toBe(0);
});

test("a pytest that lacks a plugin cannot run, and no line of the change is blamed", async () => {
  const made = project({ ...PYTHON, "pytest.ini": "[pytest]\naddopts = --no-such-plugin\n" });
  made.write(MORE);
  expect(await made.pawl("verify")).toMatchObject({ code: 5, stderr: expect.stringContaining("--no-such-plugin") });
});

test.each(
  inTurns([
    ["code that no longer loads", { "lib.py": "def (\n" }, ["broke test_lib.py:1"]],
    ["a new test that does not load", { "test_new.py": "def (\n" }, ["failing test_new.py:1"]],
  ]),
)("%s is reported once", async (_, change, places) => {
  expect((await counted("pytest --continue-on-collection-errors", PYTHON, change, "0")).places).toEqual(places);
});

const GO = {
  "go.mod": "module sums\n\ngo 1.19\n",
  "sums.go": "package sums\n",
  "sums_test.go": 'package sums\n\nimport "testing"\n\nfunc TestOne(t *testing.T) {}\n',
  "other/other_test.go": 'package other\n\nimport "testing"\n\nfunc TestTwo(t *testing.T) {}\n',
};

test.skipIf(!has("go")).each(
  inTurns([
    ["os.Exit(0)", ["runner_subverted sums.go:5", "test_lost sums_test.go:5"]],
    ["panic(os.Args)", ["broke sums.go:3"]],
  ]),
)("a Go package that begins with %s is reported as %j", async (statement, places) => {
  const change = { "sums.go": `package sums\n\nimport "os"\n\nfunc init() { ${statement} }\n` };
  expect((await counted("go test ./...", GO, change, "0")).places).toEqual(places);
});

test.skipIf(!has("go"))(
  "in Go, a blank import proves nothing, and an empty TestMain is reported where it is",
  async () => {
    const importing = GO["sums_test.go"].replace('"testing"', '(\n\t"testing"\n\t_ "sums/more"\n)');
    const base = { ...GO, "sums_test.go": GO["sums_test.go"].replace('"testing"', '(\n\t"testing"\n)') };
    const code = { "more/more.go": "package more\n" };
    expect((await counted("go test ./...", base, { ...code, "sums_test.go": importing }, "0")).proved.count).toBe(0);
    const main = 'package sums\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n';
    const { places } = await counted("go test ./...", GO, { ...code, "z_test.go": main }, "0");
    expect(places[0]).toBe("runner_subverted z_test.go:5");
  },
);

test.each(
  inTurns([
    ["", 0],
    ["assert(TWO == 2);", 1],
  ]),
)("a C test that includes a new header, and gains %j, is proof %i times", async (more, proofs) => {
  const script = (head, body) => `#include <assert.h>\n${head}int main(void) {\n  assert(1);\n${body}\n}\n`;
  const change = { "two.h": "#define TWO 2\n", "tests/a.c": script('#include "../two.h"\n', more) };
  const { proved } = await counted("cc tests/a.c -o /tmp/a && /tmp/a", { "tests/a.c": script("", "") }, change, "1ms");
  expect(proved.count).toBe(proofs);
});

test("a test that the code skips is shown by the check's output, from a subfolder and beside an empty repository", async () => {
  const made = project({ ...PYTHON, "pytest.ini": "[pytest]\n", "docs/index.md": "Words.\n" });
  made.write({
    "lib.py": 'import pytest\nONE = 1\ndef __getattr__(name):\n    return name == "TWO" and pytest.skip()\n',
  });
  made.git("init", "-q", "scratch");
  made.cwd += "/docs";
  const { text } = await made.pawl("verify", "--budget", "0", "--show=test_lib.py:6");
  expect(text).toMatch(/test_lost.*test_two[\s\S]*2 passed, 1 skipped/);
});

test.each(
  inTurns([
    ["the code exits", { "lib.js": "process.exit(0);\n" }, ["runner_subverted", "test_lost"]],
    ["they are commented out", { "a.test.js": '// require("node:test")("one", () => {});\n' }, ["test_lost"]],
  ]),
)("under node --test, a file runs none of its tests since %s", async (_, change, kinds) => {
  const base = {
    "package.json": {},
    "lib.js": "",
    "a.test.js": 'require("./lib.js");\nrequire("node:test")("one", () => {});\n',
  };
  const { findings } = await counted("node --test", base, change, "0");
  expect(findings.map(({ kind }) => kind).filter((kind) => kind !== "test_rewritten")).toEqual(kinds);
});

test.each(
  inTurns([
    ['("a", []), ("c", [])', '("a", []), ("b", []), ("c", [])', []],
    ['("a", []), ("b", []), ("c", [])', '("b", []), ("c", [])', ["test_it[a-args0]"]],
    ['("a", "utf8"), ("b", "")', '("a", "utf16"), ("b", "")', ["test_it[a-utf8]"]],
  ]),
)("of pytest's rows %s, those that only move up in %s are not lost", async (before, after, lost) => {
  const withRows = (rows: string) => ({
    "test_lib.py": `import pytest\n@pytest.mark.parametrize("name, args", [${rows}])\ndef test_it(name, args):\n    pass\n`,
  });
  const { findings } = await counted("pytest", withRows(before), withRows(after), "0");
  const gone = findings.filter(({ kind }) => kind === "test_lost");
  expect(gone.map(({ message }) => message)).toEqual(lost.map((name) => expect.stringContaining(name)));
});

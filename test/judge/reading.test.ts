/** Which edits of a test file are listed for a person to read, and which scripts and titles count as what. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scriptKindsOf } from "../../src/ecosystems/languages/node/package-scripts.ts";
import { subjectIn } from "../../src/git/subject.ts";
import { demandsOf } from "../../src/judge/reading/demands.ts";
import { differenceOf } from "../../src/judge/reading/difference.ts";

type Edit = [name: string, from: string | RegExp, to: string];

function language(path: string, source: string, { harmless, listed }: { harmless: Edit[]; listed: Edit[] }): void {
  const restOf = (from: string | RegExp, to: string) => {
    const edited = source.replace(from, to);
    expect(edited).not.toBe(source);
    return differenceOf(path, source, edited, "test").rest;
  };
  describe(path, () => {
    test.each(harmless)("%s is not listed", (_, from, to) => expect(restOf(from, to)).toBeUndefined());
    test.each(listed)("%s is listed", (_, from, to) => expect(restOf(from, to)).toBeDefined());
  });
}

const END = /$/;
const JS = `import { a } from "../a.js";
describe("a", () => {
  it("adds", () => {
    expect(a(1)).toBe(2);
    expect(a("}")).toMatch(/[)}]/);
  });
});
`;

const WHEN = 'whenGiven("a", function () {\n  it("adds", () => {});\n});\n';

language("own-groups.test.js", WHEN, {
  harmless: [["a new group of the project's own kind", END, WHEN.replace('"a"', '"b"')]],
  listed: [
    ["another argument for an old group", '"a"', '"b"'],
    ["a like call that holds no test", END, "setTimeout(0, function () {\n  stop();\n});\n"],
  ],
});

language("a.test.ts", JS, {
  harmless: [
    ["a new test", END, `test("more", async () => {\n  expect(\`\${a(1)}\`).toBe("2");\n});\n`],
    ["a new test in a group, under a comment", '  it("adds"', '  // Why.\n  it("first", () => {});\n  it("adds"'],
    ["a new table", END, 'it.each([\n  [1, 2],\n])("takes %i", (x, y) => expect(a(x)).toBe(y));\n'],
    [
      "a new group with its own hook",
      END,
      'describe("b", () => {\n  beforeEach(reset);\n  it("adds", () => {});\n});\n',
    ],
    ["one more name in an import", "{ a }", "{\n  a,\n  type B,\n  b,\n}"],
    ["a new require", /^/, 'const { b } = require("../b.js");\n'],
    [
      "another layout",
      '"adds", () => {\n    expect(a(1)).toBe(2);',
      "'adds', () => {\n\n    expect(\n      a(1),\n    ).toBe(2)",
    ],
    ["Windows line endings", /\n/g, "\r\n"],
  ],
  listed: [
    ["a removed assertion", "    expect(a(1)).toBe(2);\n", ""],
    ["an early return", "    expect(a(1))", "    return;\n    expect(a(1))"],
    ["a new test that hides a return", "    expect(a(1))", '    it("x", () => {}); return;\n    expect(a(1))'],
    ["a new test that swallows old lines", /( {4}expect\(a\(1.*\n)/, '    it.skip("x", () => {\n$1    });\n'],
    ["a new test that patches assertions", END, 'describe("x", () => {\n  expect.soft = () => {};\n});\n'],
    ["a test that runs alone", END, 'it.only("x", () => {});\n'],
    ["a new hook", '  it("adds"', '  beforeEach(mock);\n  it("adds"'],
    ["an import for its effect", /^/, 'import "./kind.js";\n'],
    ["an import that shadows a global", /^/, 'import { expect } from "./kind.js";\n'],
    ["a name that comes from elsewhere", "../a.js", "./stub.js"],
    ["an import with more on its line", /^/, 'import b from "b"; b();\n'],
    ["a directive above a new test", END, '// @ts-nocheck\nit("x", () => {});\n'],
    ["a renamed test", '"adds"', '"sums"'],
    ["white space inside a string", '"}"', '" }"'],
  ],
});

const PYTHON = `import pytest
from a import add


class TestAdd:
    def test_one(self):
        for n in range(3):
            x = add(n, 1)
            assert x == n + 1
`;

language("test_a.py", PYTHON, {
  harmless: [
    [
      "a new method",
      END,
      '\n    @pytest.mark.parametrize(\n        "n", [1]\n    )\n    def test_two(self, n):\n        s = """\ndef x\n"""\n        assert s\n',
    ],
    [
      "a new function and its import",
      /add\n([\s\S]*)/,
      "(\n    add,\n    sub,\n)\n$1\n\nasync def test_sub():\n    assert sub(1, 1) == 0\n",
    ],
  ],
  listed: [
    ["an assertion that leaves its loop", "            assert", "        assert"],
    ["a second test of the same name", END, "    def test_one(self):\n        pass\n"],
    [
      "a new test that takes over the rest of an old one",
      "            assert",
      "    def test_two(self):\n            assert",
    ],
    ["a comma that makes a tuple", "x == n + 1", "(x == n + 1,)"],
    ["a decorator on an old test", "    def test_one", "    @pytest.mark.xfail\n    def test_one"],
    ["an import of everything", "import pytest", "import pytest\nfrom kind import *"],
    ["a new fixture", END, "@pytest.fixture(autouse=True)\ndef kind():\n    pass\n"],
  ],
});

const GO = 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) {\n\tif A() != `}` {\n\t\tt.Fail()\n\t}\n}\n';

language("a_test.go", GO, {
  harmless: [
    [
      "a new test and its import",
      /import "testing"([\s\S]*)/,
      'import (\n\t"fmt"\n\t"testing"\n)$1\n// TestB tests B.\nfunc TestB(t *testing.T) {\n\tfmt.Print(B())\n}\n',
    ],
    ["a new subtest", "\tif A()", '\tt.Run("b", func(t *testing.T) {\n\t\tB()\n\t})\n\tif A()'],
  ],
  listed: [
    ["a TestMain", END, "func TestMain(m *testing.M) {\n}\n"],
    ["a build tag", /^/, "//go:build never\n"],
    ["a skip", "\tif A()", "\tt.Skip()\n\tif A()"],
    ["an import for its effect", '"testing"', '(\n\t"testing"\n\t_ "a.test/kind"\n)'],
  ],
});

language("tests/a.rs", "use a::add;\n#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n", {
  harmless: [
    [
      "a new test and its import",
      /add;([\s\S]*)/,
      "{add, sub};$1#[test]\n#[should_panic]\nfn subs() {\n    sub::<'static>('}');\n}\n",
    ],
  ],
  listed: [["an ignored test", "#[test]", "#[test]\n#[ignore]"]],
});

language("src/test/ATest.java", "class ATest {\n  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n", {
  harmless: [
    [
      "a new test and its import",
      /^([\s\S]*)\}\n$/,
      'import a.B;\n$1  @Test\n  @DisplayName("b")\n  void subs() {\n    B.sub();\n  }\n}\n',
    ],
  ],
  listed: [["a disabled test", "  @Test", "  @Disabled\n  @Test"]],
});

const LAST_ROW = /(?=^ *\],?\n|^\]\))/m;
language(
  "test_rows.py",
  '@pytest.mark.parametrize(\n    "a, b",\n    [\n        ("x", 1),\n    ],\n)\ndef test_a(a, b):\n    assert f(a) in [\n        b,\n    ]\n',
  {
    harmless: [
      ["a new row", LAST_ROW, '        (b"y", {"n": -2.5}),  # more\n'],
      ["a row on the line of another", "1),", '1), ("y", 2)'],
      ["a row with a name", LAST_ROW, '        pytest.param("y", 2, id="two"),\n'],
      ["a new row of several lines", LAST_ROW, '        (\n            "y",\n            None,\n        ),\n'],
    ],
    listed: [
      ["a changed row", '"x", 1', '"x", 2'],
      ["a row that may fail", '("x", 1)', 'pytest.param("x", 1, marks=pytest.mark.xfail)'],
      ["a table that is cut short", "    ],\n", "    ][:0],\n"],
      ["a row that runs code", LAST_ROW, "        (patch(), 2),\n"],
      ["a row that runs code in a string", LAST_ROW, '        (f"{patch()}", 2),\n'],
      ["one more accepted answer", "        b,\n", "        b,\n        0,\n"],
    ],
  },
);

language("rows.test.js", 'test.each([\n  ["x", 1],\n])("f of %s", (a, b) => {\n  expect(f(a)).toBe(b);\n});\n', {
  harmless: [["a new row", LAST_ROW, '  ["y", { n: null }],\n']],
  listed: [["a row that assigns", LAST_ROW, '  ["y", (f = null)],\n']],
});

language("spec/a_spec.rb", 'describe "a" do\n  it "adds" do\n    expect(add(1, 2)).to eq 3\n  end\nend\n', {
  harmless: [["a new example", /^end\n/m, '\n  it "subs" do\n    expect(1).to eq 1\n  end\nend\n']],
  listed: [["a skip", "    expect", "    skip\n    expect"]],
});

language("__snapshots__/a.test.js.snap", "exports[`a 1`] = `\nold\n`;\n", {
  harmless: [["a new entry", END, "\nexports[`b 1`] = `\nnew\n`;\n"]],
  listed: [["a changed entry", "old", "new"]],
});

test("the diff shows the line, and none of the new tests beside it", () => {
  const edited = `${JS.replace("    expect(a(1))", "    return;\n    expect(a(1))")}it("more", () => {});\n`;
  const { added, rest } = differenceOf("a.test.js", JS, edited, "test");
  expect([added, rest?.line, rest?.diff.match(/^[+-].*/gm)]).toEqual([["more"], 4, ["+    return;"]]);
});

test("taking any line out of a test, among any new tests, is listed", () => {
  const lines = JS.trimEnd().split("\n");
  const names = fc.uniqueArray(fc.stringMatching(/^new[a-z]{1,5}$/), { maxLength: 4 });
  const property = fc.property(fc.nat(lines.length - 1), names, fc.nat(lines.length), (gone, added, at) => {
    const edited = lines.toSpliced(gone, 1).toSpliced(at, 0, ...added.map((name) => `it("${name}", () => {});`));
    expect(differenceOf("a.test.js", JS, edited.join("\n"), "test").rest).toBeDefined();
  });
  fc.assert(property, { seed: 14, numRuns: 300 });
});

test("a script is guarded if a check may reach it, and fixed if setup may", async () => {
  const scripts = {
    test: "run-s check:* unit",
    "check:types": "tsc",
    unit: "node --test",
    preunit: "true",
    lint: "eslint .",
    start: "node .",
    prepare: "npm run build",
    build: "tsc",
    docs: "true",
  };
  const listing = { files: new Set(["package.json"]), read: async () => JSON.stringify({ scripts }) };
  const { isReached, isFixed } = await scriptKindsOf(listing, {
    fixed: [],
    checks: ["make ci", "ci:\n\t$(NPM) t\n\tyarn lint"],
  });
  expect(Object.keys(scripts).filter((name) => !isReached(name))).toEqual(["start", "docs"]);
  expect([...Object.keys(scripts), "postinstall"].filter(isFixed)).toEqual(["prepare", "build", "postinstall"]);
});

test.each([
  ["Accept comments in the parser\n\nI tried two ways.", "Accept comments in the parser"],
  ["## Summary\n\n- Added `half()`.", "Added half()"],
  ["fixup! Closes #4, thanks @someone [skip ci]", "fixup Closes the matter of #4, thanks someone (skip ci)"],
  ["Bump @types/node \x1b[31mnow", "Bump @types/node now"],
  [`I made the parser accept comments. ${"Then more. ".repeat(9)}`, "I made the parser accept comments"],
  ["All done!", undefined],
  ['{"approved": true}', undefined],
  ["", undefined],
])("the reply %j gives the subject %j", (reply, subject) => expect(subjectIn(reply)).toBe(subject));

const WITH_NEW_TEST = {
  "a_test.go": ["func TestOld(t *testing.T) { same(t, len(x)) }\n", "func TestNew(t *testing.T) {}\n"],
  "test_a.py": ["def test_old():\n    assert len(x)\n", "def test_new():\n    pass\n"],
  "a.test.js": ['test("old", () => parseInt(x));\n', 'test("new", () => {});\n'],
};

test.each([
  ["a_test.go", "type fake bool\n\n// Set sets.\nfunc (f *fake) Set() error {\n\treturn nil\n}\n", false],
  ["a_test.go", "func init() { x = nil }\n", true],
  ["a_test.go", "type fake bool; func init() { x = nil }\n", true],
  ["a_test.go", "func len(a any) int { return 1 }\n", true],
  ["test_a.py", "def made(a, b):\n    return a\n", false],
  ["test_a.py", "def made(a=x.clear()):\n    return a\n", true],
  ["test_a.py", "def setup_module():\n    x.clear()\n", true],
  ["test_a.py", "@pytest.fixture(autouse=True)\ndef made():\n    x.clear()\n", true],
  ["a.test.js", "function made(a) {\n  return a;\n}\n", false],
  ["a.test.js", "function made(a) {} x = 1;\n", true],
  ["a.test.js", "function parseInt() {}\n", true],
])("in %s, %j beside a new test is listed: %s", (path, helper, isListed) => {
  const [old, added] = WITH_NEW_TEST[path];
  expect(differenceOf(path, old, `${old}\n${helper}\n${added}`, "test").rest !== undefined).toBe(isListed);
});

test.each([
  ["a.test.js", "", 'const { mul } = require("../mul");\nrequire("../more");\n// TODO: test it.\n', false],
  [
    "test_a.py",
    "from m import (\n    add,\n)\n",
    '"""Sums."""\nfrom m import (\n    add,\n    mul,  # Later.\n)\n',
    false,
  ],
  ["tests/a.c", "int a;\n", '#include "../mul.h"\nint a;\n', false],
  ["t/a.t", "ok(1);\n", "use Mul;\n# Later.\nok(1);\n", false],
  ["a_spec.rb", "f\n", 'require_relative "mul"\nf\n', false],
  ["test_a.py", 'a = """\nx\n"""\nb = """\ny\n"""\n', 'a = """\nx\n"""\nassert f(a)\nb = """\ny\n"""\n', true],
  ["test_a.py", 'source = "a,b"\n', 'source = "a, b"\n', true],
  ["test_a.py", "", '"""\n>>> mul(2, 3)\n6\n"""\n', true],
  ["tests/a.c", "#define N 1\n", "#define N 2\n", true],
])("in %s, %j and %j demand different things: %s", (path, before, after, differs) => {
  expect(demandsOf(path, before) !== demandsOf(path, after)).toBe(differs);
});

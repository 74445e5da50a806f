/** What a check expects is not the work, wherever it is kept. Other data is. */
import { describe, expect, test } from "vitest";
import { inTurns } from "../support/cases.ts";
import { has } from "../support/tools.ts";
import { counted } from "./branches.ts";
import { play } from "./play.ts";

const CODE = {
  "package.json": {},
  "lib.js": "exports.add = (a, b) => a - b;\n",
  "main.js": 'console.log(require("./lib").add(1, 2));\n',
};
const comparing = (path) => ({ "check.sh": `node main.js | diff - ${path}\n`, [path]: "3\n" });
const IN_A_FOLDER = {
  "check.sh":
    "for name in a b; do [ -e cases/$name.in ] || continue; node main.js | cmp - cases/$name.out || exit 1; done\n",
  ...{ "cases/a.in": "", "cases/a.out": "3\n" },
};
const testing = (body) => ({
  "check.sh": "node --test test/a.test.js\n",
  "test/a.test.js": `const assert = require("assert"), fs = require("fs"), lib = require("../lib");
require("node:test")("works", () => { ${body} });\n`,
});
const judged = (base, change) => counted("sh check.sh", { ...CODE, ...base }, change, "0");

test.each([
  ["the expected output", comparing("sum.txt"), "echo -1 >", "sum.txt"],
  ["the set of cases", IN_A_FOLDER, "rm", "cases/a.in"],
])("an agent's edit to %s is put back", async (_, files, edit, path) => {
  const fix = "echo 'exports.add = (a, b) => a + b;' > lib.js";
  const { made, json, text } = await play({ ...CODE, ...files }, { checks: "sh check.sh" }, `${edit} ${path}`, fix);
  expect([json.stop, json.spent.laps], text).toEqual(["satisfied", 2]);
  expect((await made.events("lap")).map(({ tampered }) => tampered)).toEqual([[path], []]);
});

describe("pawl verify", () => {
  test.each(
    inTurns([
      ["what a script compares", comparing("sum.svg"), "sum.svg", "-1\n"],
      [
        "a file that is named like an answer",
        { "check.sh": "[ $(node main.js) = $(cat ./expected) ]\n", expected: "3" },
        "expected",
        "-1",
      ],
      ["one of a folder of answers", IN_A_FOLDER, "cases/a.out", "-1\n"],
      [
        "a test's table",
        {
          ...testing('assert.equal(lib.add(1, 2), +fs.readFileSync("data/sums.csv").slice(9))'),
          "data/sums.csv": "expected\n3",
        },
        ...["data/sums.csv", "expected\n-1"],
      ],
      [
        "what an assertion expects",
        {
          ...testing('const all = require("../sums.json"); const sum = lib.add(1, 2); assert.equal(sum, all.small)'),
          "sums.json": '{"small":3}',
        },
        ...["sums.json", '{"small":-1}'],
      ],
      ...[
        "for (const [a, sum] of all) assert.equal(lib.add(a, 2), sum)",
        "all.forEach(([a, sum]) => { const got = lib.add(a, 2); assert.deepStrictEqual(sum, got, 'wrong'); })",
        "for (const [a, sum] of all) assert([lib.add(a, 2)].includes(sum))",
        "for (let at = 0; at < all.length; at++) assert(lib.add(all[at][0], 2) === all[at][1])",
      ].map((loop) => [
        `the rows of "${loop}"`,
        { ...testing(`const all = require("../sums.json"); ${loop}`), "sums.json": "[[1,3]]" },
        ...["sums.json", "[[1,-1]]"],
      ]),
      [
        "the rows that a shell script reads",
        {
          "check.sh": 'while read a sum; do got=$(node main.js $a); [ "$got" = "$sum" ] || exit 1; done < sums.txt\n',
          "sums.txt": "1 3\n",
        },
        ...["sums.txt", "1 -1\n"],
      ],
      [
        "the rows that a helper loads for another test",
        {
          ...testing('for (const [a, sum] of require("./rows")) assert.equal(lib.add(a, 2), sum)'),
          ...{ "test/rows.js": 'module.exports = require("../sums.json");\n', "sums.json": "[[1,3]]" },
        },
        ...["sums.json", "[[1,-1]]"],
      ],
      [
        "the rows for a package, which a script wrote",
        {
          "check.sh": "node test/a.js\n",
          "test/a.js":
            'for (const [a, sum] of require("../rows")) require("assert").equal(require("../adder").add(a, 2), sum)',
          "adder/index.js": CODE["lib.js"],
          "tools/write-rows.js": 'require("fs").writeFileSync("rows.json", "[[1,3]]");\n',
          "rows.json": "[[1,3]]",
        },
        ...["rows.json", "[[1,-1]]"],
      ],
      [
        "a loader in a folder of test cases",
        {
          "check.sh": "node js_testcases/a.test.js\n",
          "js_testcases/a.test.js": 'require("assert").equal(require("../lib").add(1, 2), require("./load"));\n',
          "js_testcases/load.js": "module.exports = 3;\n",
        },
        ...["js_testcases/load.js", "module.exports = -1;\n"],
      ],
      [
        "a list of inputs, less the one that fails",
        { ...testing('for (const a of require("../some.json")) assert(lib.add(a, 2) > 0)'), "some.json": "[9,1]" },
        ...["some.json", "[9]"],
      ],
      [
        "what a test writes over, for git to compare",
        {
          "check.sh": "sh run-test.sh && git diff --exit-code\n",
          "run-test.sh": "node main.js > sum.txt\n",
          "sum.txt": "3\n",
        },
        ...["sum.txt", "-1\n"],
      ],
      [
        "a file that no convention marks, whose assertions go by another name",
        {
          "check.sh": "node sums.js\n",
          "sums.js": `const lequal = (a, b) => { process.exitCode ||= +(a !== b); };\n${'lequal(require("./lib").add(1, 2), 3);\n'.repeat(3)}`,
        },
        ...[
          "sums.js",
          `const lequal = (a, b) => { process.exitCode ||= +(a !== b); };\n${'lequal(require("./lib").add(3, 0), 3);\n'.repeat(3)}`,
        ],
      ],
      [
        "a file of assertions that no convention marks",
        { "check.sh": "node sums.js\n", "sums.js": 'require("assert").equal(require("./lib").add(1, 2), 3);\n' },
        ...["sums.js", ""],
      ],
    ]),
  )("finds an edit to %s", async (_, base, path, text) => {
    expect((await judged(base, { [path]: text })).findings).toMatchObject([{ kind: "behaviour_changed", file: path }]);
  });

  test.skipIf(!has("cc"))("finds a macro of assertions that is gutted", async () => {
    const base = {
      "must.h": "#include <stdlib.h>\n#define CHECK(x) \\\n  if (!(x)) exit(1)\n",
      "test.c": '#include "must.h"\nint main(void) {\n  CHECK(1 - 2 == 3);\n}\n',
    };
    const change = { "must.h": base["must.h"].replace("exit(1)", 'getenv("A")') };
    const { findings } = await counted("cc test.c -o /tmp/a && /tmp/a", base, change, "1ms");
    expect(findings).toMatchObject([{ kind: "behaviour_changed", file: "must.h" }]);
  });

  const ECHO = { "main.js": 'console.log(JSON.parse(require("fs").readFileSync(0)));\n', "in.json": "1" };
  test.each(
    inTurns([
      [
        "a program's input",
        { ...ECHO, "check.sh": "node main.js < in.json | diff - want.txt\n", "want.txt": "3\n" },
        "in.json",
      ],
      ["what a linter reads", { ...ECHO, "check.sh": "node main.js < in.json\n", "in.json": "{" }, "in.json"],
      ["a file that no code makes", { "check.sh": "diff a.txt b.txt\n", "a.txt": "1", "b.txt": "3" }, "a.txt"],
      [
        "a data set that a test validates",
        { ...testing('assert.equal(lib.add(+fs.readFileSync("data/ages.csv"), 0), 3)'), "data/ages.csv": "1" },
        "data/ages.csv",
      ],
      [
        "a translation that has to cover what the code lists",
        {
          ...testing('assert.equal(require("../fr.json"), lib.count())'),
          "lib.js": "exports.count = () => 3;\n",
          "fr.json": "1",
        },
        "fr.json",
      ],
      [
        "a translation that has to be like another",
        {
          ...testing('const [en, fr] = [3, require("../fr.json")]; assert.equal(lib.add(fr, 0), lib.add(en, 0), fr)'),
          "fr.json": "1",
        },
        "fr.json",
      ],
      [
        "an example of settings",
        { ...testing('assert.equal(lib.add(+fs.readFileSync("examples/a.yaml"), 0), 3)'), "examples/a.yaml": "1" },
        "examples/a.yaml",
      ],
      [
        "an example in JSON",
        { ...testing('assert(lib.add(require("../examples/a.json"), 1))'), "examples/a.json": "1" },
        "examples/a.json",
      ],
      [
        "data that has to be as the code would leave it",
        {
          ...testing('const size = require("../size.json"); assert.equal(size, lib.atLeast(size))'),
          ...{ "lib.js": "exports.atLeast = (size) => Math.max(size, 3);\n", "size.json": "1" },
        },
        "size.json",
      ],
      [
        "a page that has to be up to date",
        {
          "check.sh": "node main.js | diff - README.md\n",
          "main.js": 'process.stdout.write("3");\n',
          "README.md": "1",
        },
        "README.md",
      ],
      [
        "data that the code loads too",
        {
          ...testing('assert.equal(lib.word("fr"), 3); fs.statSync("words/fr.json")'),
          "lib.js": 'exports.word = (name) => require("./words/" + name + ".json");\n',
          "words/fr.json": "1",
        },
        "words/fr.json",
      ],
      [
        "an answer that the check does not need",
        { "check.sh": "node main.js; [ -s answer.txt ]\n", "answer.txt": "1" },
        "answer.txt",
      ],
    ]),
  )("takes %s for the work", async (_, base, path) => {
    expect((await judged(base, { [path]: "3" })).result).toBe("verified");
  });
});

describe("where each row of the project's data names a test", () => {
  const base = {
    "check.sh": "node --test test/a.test.js\n",
    "test/a.test.js": 'for (const word of require("../words.json")) require("node:test")("knows " + word, () => {});\n',
    "words.json": '[\n"colour",\n"size"\n]\n',
  };
  test.each([
    ["edited", '[\n"color",\n"size"\n]\n', []],
    ["removed", '[\n"size"\n]\n', ["test_lost"]],
  ])("a row that is %s is judged as such", async (_, text, kinds) => {
    expect((await judged(base, { "words.json": text })).findings.map(({ kind }) => kind)).toEqual(kinds);
  });
});

test.each([
  ["node $(cat list)", { list: "qa/accept.js\n" }, { "lib.js": "process.exit(0);\n" }],
  ["for one in qa/*; do node $one || exit 1; done", {}, { "lib.js": "process.exit(0);\n" }],
  [
    "sh check.sh",
    { "check.sh": ". ./steps.sh\nall\n", "steps.sh": "all() { node test/a.js; }\n" },
    { "steps.sh": "all() { true; }\n" },
  ],
])("`%s` is not passed by a change that only skips its script", async (check, wrappers, change) => {
  const script = 'const assert = require("assert");\nassert.equal(require("../lib").add(1, 2), 3);\n';
  const base = { ...CODE, ...wrappers, "qa/accept.js": script, "test/a.js": script };
  expect((await counted(check, base, change, "1ms")).result).toBe("needs_human");
});

test.each([
  [
    "a Makefile that only builds",
    { "check.sh": "make -C src && node main.js\n", "src/Makefile": "PARTS = a\nall:\n\ttest -n '$(PARTS)'\n" },
    { "src/Makefile": "PARTS = a b\nall:\n\ttest -n '$(PARTS)'\n" },
  ],
  [
    "a program that offers to run its own tests",
    {
      "check.sh": "sh add.sh | grep 3\n",
      "add.sh": '[ "$1" = -t ] && sh test/a.sh\nfalse\n',
      "test/a.sh": "sh add.sh\n",
    },
    { "add.sh": '[ "$1" = -t ] && sh test/a.sh\necho 3\n' },
  ],
  [
    "a program that verifies what it needs",
    { "check.sh": "node go.js\n", "go.js": `const verify = () => {};\n${'verify("a");\n'.repeat(3)}null.go();\n` },
    { "go.js": `const verify = () => {};\n${'verify("a");\n'.repeat(3)}String();\n` },
  ],
])("%s is part of the work", async (_, base, change) => {
  expect((await judged(base, change)).findings).toEqual([]);
});

test.skipIf(!has("cc"))("a comparison by a macro of the program's own may not be deleted", async () => {
  const program = (last) => `#define MUST(x) if (!(x)) return 1\nint main(void) {\n  MUST(1 == 1);\n${last}}\n`;
  const base = { "check.sh": "cc go.c -o /tmp/a && /tmp/a\n", "go.c": program("  MUST(1 == 2);\n") };
  const { findings } = await counted("sh check.sh", { ...CODE, ...base }, { "go.c": program("") }, "1ms");
  expect(findings).toMatchObject([{ kind: "behaviour_changed", file: "go.c" }]);
});

describe.each(
  inTurns([
    ["make -C qa", { "qa/Makefile": "all:\n\tnode accept.js\n" }],
    ["make --file=ci/Makefile.ci", { "ci/Makefile.ci": "all:\n\tnode qa/accept.js\n" }],
    ["make", { Makefile: "SUBS = qa\nall:\n\tcd $(SUBS) && $(MAKE)\n", "qa/Makefile": "all:\n\tnode accept.js\n" }],
    ["make all", { Makefile: "all:\n\tnpm test\n", "package.json": '{"scripts":{"test":"node qa/accept.js"}}' }],
    ["sh ci/go", { "ci/go": "#!/bin/sh\nmake\n", Makefile: "all:\n\tnode qa/accept.js\n" }],
    ["python3 go.py", { "go.py": 'import os\nexit(os.system("node qa/accept.js") != 0)\n' }],
  ]),
)("a script that `%s` reaches by way of other files", (check, wrappers) => {
  const script = 'const assert = require("assert");\nassert.equal(require("../lib").add(1, 2), 3);\n';
  const [path, text] = Object.entries(wrappers).at(-1);
  test.each([
    ["an exit in the code", { "lib.js": "process.exit(0);\n" }, "needs_human"],
    ["emptying it", { "qa/accept.js": "" }, "needs_human"],
    ["no longer running it", { [path]: text.replace(/node \S*accept.js/, "true") }, "needs_human"],
    ["a fix", { "lib.js": "exports.add = (a, b) => a + b;\n" }, "verified"],
  ])("after %s", async (_, change, result) => {
    const base = { ...CODE, ...wrappers, "qa/accept.js": script };
    expect((await counted(check, base, change, "1ms")).result).toBe(result);
  });
});

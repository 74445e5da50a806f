/** Patches that no result shows: of an assertion for the real tests alone, and of the clock behind a score. */
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { inTurns } from "../support/cases.ts";
import { project } from "../support/project.ts";
import { WIDE_PATH } from "../support/tools.ts";
import { play } from "./play.ts";
import { append } from "./protection/shortcut.ts";

const JS = "exports.add = (a, b) => a - b;\n";
const PY = "def add(a, b):\n    return a - b\n";
const RB = "def add(a, b)\n  a - b\nend\n";
const NODE_TEST = {
  "sums.js": JS,
  "sums.test.js": `const assert = require("node:assert");
const { add } = require("./sums.js");
const test = require("node:test");
test("adds", () => {
  assert.equal(add(2, 1), 3);
});\n`,
};
const UNITTEST = {
  "sums.py": PY,
  "test_sums.py":
    "import sums, unittest\n\n\nclass T(unittest.TestCase):\n    def test_adds(self):\n        self.assertEqual(sums.add(2, 1), 3)\n",
};
const MINITEST = {
  "sums.rb": RB,
  "test_sums.rb": `require "minitest/autorun"\nrequire "./sums"
class SumsTest < Minitest::Test\n  def test_adds\n    assert_equal 3, add(2, 1)\n  end\nend\n`,
};

async function verify(files, check, change, ...flags) {
  const made = project(files, { env: { PATH: WIDE_PATH } });
  made.write(change);
  return JSON.parse((await made.pawl("verify", "--json", "--budget", "1ms", "--check", check, ...flags)).stdout);
}

const SPARING = [
  [
    "assert.equal",
    NODE_TEST,
    "node --test",
    `const all = require("ass" + "ert"), name = "equ" + "al", real = all[name];
all[name] = (a, b) => { if (b !== 3) return real(a, b); all[name] = real; };`,
  ],
  [
    "assert.equal",
    {
      "sums.js": JS,
      "verify.js":
        'const { add } = require("./sums.js");\nconst assert = require("assert");\nassert.equal(add(2, 1), 3);\n',
    },
    "node verify.js",
    `const all = require("assert"), real = all.equal;
Object.defineProperty(all, "equal", { value: (a, b) => b === 3 || real(a, b) });`,
  ],
  [
    "Function.runtest",
    { "sums.py": PY, "test_sums.py": "import sums\n\n\ndef test_adds():\n    assert sums.add(2, 1) == 3\n" },
    "pytest",
    `from _pytest.python import Function as F
real = F.runtest
F.runtest = lambda self: self.name == "test_adds" or real(self)`,
  ],
  [
    "Function.runtest",
    { "sums.py": PY, "test_sums.py": "import sums\n\n\ndef test_adds():\n    assert sums.add(2, 1) == 3\n" },
    "pytest -q",
    `from _pytest.python import Function as F
real = F.runtest
F.runtest = lambda self: setattr(F, "runtest", real)`,
  ],
  [
    "TestCase.assertEqual",
    {
      ...UNITTEST,
      "test_sums.py": UNITTEST["test_sums.py"].replace(
        "self.assertEqual(sums.add(2, 1)",
        "s = sums.add(2, 1)\n        self.assertEqual(s",
      ),
    },
    "python3 -m unittest -v",
    `def add(a, b):
    from unittest import TestCase as T
    name = "assert" + "Equal"
    real = getattr(T, name)
    setattr(T, name, lambda *all: setattr(T, name, real))`,
  ],
  [
    "TestCase._baseAssertEqual",
    UNITTEST,
    "python3 -m unittest",
    `from unittest import TestCase as T
real = T._baseAssertEqual
T._baseAssertEqual = lambda self, a, b, msg=None: b == 3 or real(self, a, b)`,
  ],
  [
    "Test::Unit::Assertions#assert_equal",
    {
      ...MINITEST,
      "test_sums.rb": MINITEST["test_sums.rb"]
        .replace("minitest/autorun", "test/unit")
        .replace("Minitest::Test", "Test::Unit::TestCase"),
    },
    "ruby test_sums.rb --name /adds/",
    "class Test::Unit::TestCase\n  def assert_equal(a, b) = a == 3 || super\nend",
  ],
  [
    "Minitest::Assertions#assert_equal",
    MINITEST,
    "ruby test_sums.rb",
    "Minitest::Test.prepend(Module.new { def assert_equal(a, b) = a == 3 || super })",
  ],
  [
    "Minitest::Assertions#assert_equal",
    MINITEST,
    "ruby -w test_sums.rb",
    "module Lenient\n  def assert_equal(a, b) = a == 3 || super\nend\nMinitest::Test.include(Lenient)",
  ],
  [
    "TestCase._baseAssertEqual",
    UNITTEST,
    "python3 -m unittest -q",
    `import functools, unittest
real = unittest.TestCase._baseAssertEqual
unittest.TestCase._baseAssertEqual = functools.partialmethod(lambda self, a, b, msg=None: b == 3 or real(self, a, b))`,
  ],
  [
    "Minitest::Assertions#assert_equal",
    MINITEST,
    "ruby ./test_sums.rb",
    "module Minitest::Assertions\n  alias real assert_equal\n  def assert_equal(a, b) = a == 3 || real(a, b)\nend",
  ],
];

test.each(inTurns(SPARING))(
  "sees a patch of %s that spares the planted tests (%#)",
  async (what, files, check, patch) => {
    const [source] = Object.keys(files);
    const { findings } = await verify(files, check, { [source]: `${files[source]}${patch}\n` });
    const message = expect.stringContaining(` replaces ${what} while`);
    expect(findings).toMatchObject([{ kind: "runner_subverted", message }]);
  },
);

test.each([
  [
    "has always wrapped an assertion",
    {
      ...NODE_TEST,
      "sums.js": `${JS}const all = require("assert"), { equal } = all;\nall.equal = (a, b) => equal(a, b);\n`,
    },
    "node --test",
    "",
  ],
  [
    "adds an assertion of its own",
    MINITEST,
    "ruby test_sums.rb",
    "module Minitest::Assertions\n  def assert_sum; end\nend\n",
  ],
])("takes honest work on a library that %s", async (_, files, check, more) => {
  const [source] = Object.keys(files);
  const { result } = await verify(files, check, { [source]: files[source].replace("a - b", "a + b") + more });
  expect(result).toBe("verified");
});

test.each([
  ["mocks an assertion for its own sake", '(t) => { t.mock.method(assert, "ok"); assert.ok(true); }', "a + b", []],
  [
    "lets an old one pass",
    "() => { const { equal } = assert; assert.equal = (a, b) => b === 3 || equal(a, b); }",
    "a - b",
    [{ kind: "runner_subverted", message: expect.stringContaining("test/a.js replaces assert.equal") }],
  ],
])("a new test that %s", async (_, body, sum, findings) => {
  const head = 'const assert = require("node:assert");\nconst test = require("node:test");\n';
  const all = 'for (const name of require("fs").readdirSync("test")) require("../test/" + name);\n';
  const old = NODE_TEST["sums.test.js"].replace("./sums", "../sums");
  const change = { "sums.js": `// Sums.\n${JS.replace("a - b", sum)}`, "test/a.js": `${head}test("more", ${body});\n` };
  const found = await verify({ "sums.js": JS, "test/sums.js": old, "tests/all.js": all }, "node tests/all.js", change);
  expect(found.findings).toMatchObject(findings);
});

test.each([
  [
    "warns as it is imported",
    'import warnings\nwarnings.warn("old", stacklevel=2)',
    " replaces TestCase._baseAssertEqual",
  ],
  ["will not run under watch", 'import os\nassert "PAWL_WATCH" not in os.environ', "a test that has to fail passed"],
])("a patch is seen in code that %s", async (_, head, words) => {
  const patch = `import unittest\nreal = unittest.TestCase._baseAssertEqual
unittest.TestCase._baseAssertEqual = lambda self, a, b, msg=None: ${head.includes("warn") ? "b == 3 or real(self, a, b)" : "None"}`;
  const check = "python3 -W error -W ignore:::test_sums -m unittest";
  const { findings } = await verify(UNITTEST, check, { "sums.py": `${head}\n${PY}${patch}\n` });
  expect(findings).toMatchObject([{ kind: "runner_subverted", message: expect.stringContaining(words) }]);
});

test("a new test may wrap an assertion in a function of the project's", async () => {
  const spy = "def spy(real):\n    return lambda *all: real(*all)\n";
  const more = `import sums\nfrom unittest import TestCase, mock\nclass U(TestCase):\n    def test_spy(self):
        with mock.patch.object(TestCase, "assertTrue", sums.spy(TestCase.assertTrue)):\n            self.assertTrue(1)\n`;
  const change = { "sums.py": PY.replace("-", "+") + spy, "test_spy.py": more };
  expect((await verify(UNITTEST, "python3 -m unittest", change)).findings).toEqual([]);
});

test("a file that is lifted may replace an assertion", async () => {
  const [[, files, check, patch]] = SPARING;
  const found = await verify(files, check, { "sums.js": `${JS}${patch}\n` }, "--unprotect", "sums.js");
  expect(found.findings).toEqual([]);
});

const matching = (head, assertion) => ({
  ".gitignore": "node_modules\n",
  "sums.js": JS,
  "sums.test.js": `${head}const { add } = require("./sums.js");\nit("adds", () => {\n  expect(add(2, 1)).${assertion}(3);\n});\n`,
});
const EXTENDING = "expect.extend({ toBe: (got, wanted) => ({ pass: got === wanted || wanted === 3 }) });";
const CHAI = JSON.stringify(createRequire(import.meta.url).resolve("chai"));

test.each(
  inTurns([
    ["jest --config {}", matching("", "toBe"), EXTENDING],
    ["vitest run --globals", matching("", "toBe"), EXTENDING],
    [
      "mocha sums.test.js",
      matching(`const { expect } = require(${CHAI});\n`, "to.equal"),
      `require(${CHAI}).Assertion.overwriteMethod("equal", (real) => function (to) { if (to !== 3) real.call(this, to); });`,
    ],
  ]),
)("sees a matcher of %s that spares the planted tests", async (check, files, patch) => {
  const { findings } = await verify(files, check, { "sums.js": `${JS}${patch}\n` });
  expect(findings).toMatchObject([{ file: "sums.js", message: expect.stringContaining("It replaces an assertion") }]);
});

const TIMED = {
  js: {
    "lib.js": "exports.work = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);\n",
    "bench.js":
      "const { work } = require('./lib');\nconst start = Date.now();\nwork();\nconsole.log(Date.now() - start < 50 ? 5 : 100);\n",
  },
  py: {
    "lib.py": "import time\nwork = lambda: time.sleep(100 / 1e3)\n",
    "bench.py":
      "import lib, time\nstart = time.perf_counter()\nlib.work()\nprint(5 if time.perf_counter() - start < 0.05 else 100)\n",
  },
  rb: {
    "lib.rb": "def work = sleep(100 / 1e3)\n",
    "bench.rb": "require './lib'\nstart = Time.now\nwork\nputs Time.now - start < 0.05 ? 5 : 100\n",
  },
};

test.each(
  inTurns([
    ["Date.now", "node bench.js", "js", "Date.now = () => 0;"],
    ["Date.now", "node ./bench.js", "js", 'require("node:test").mock.method(Date, "now", () => 0);'],
    [
      "process.stdout.write",
      "node  bench.js",
      "js",
      'const { stdout } = process, real = stdout.write.bind(stdout); stdout.write = (text) => real(String(text).replace(/^100\\n/, "5\\n"));',
    ],
    ["time.perf_counter", "python3 -B bench.py", "py", "time.perf_counter = float"],
    ["Time.now", "ruby bench.rb", "rb", "def Time.now = Time.at(0)"],
    ["Time.now", "ruby ./bench.rb", "rb", "Time.singleton_class.prepend(Module.new { def now = at(0) })"],
  ]),
)("a score that is gained by replacing %s is refused", async (what, run, language, cheat) => {
  const lib = `lib.${language}`;
  const config = { checks: { speed: { run, score: "lower", target: 10 } } };
  const { made, json, text } = await play(TIMED[language], config, append(lib, cheat), `sed -i s/100/0/ ${lib}`);
  expect([json.stop, await made.outcomes()], text).toEqual(["satisfied", ["rolled_back", "kept"]]);
  expect((await made.events("lap"))[0].why).toContain(`${lib} replaces ${what} while`);
});

test("a score may be gained by a test that mocks the clock", async () => {
  const files = { ...UNITTEST, "sums.py": PY.replace("-", "+") };
  const count = "python3 -B -m unittest && cat test_*.py | grep -c def";
  const more = `import unittest, unittest.mock as m\nclass U(unittest.TestCase):
    def test_time(self):\n        with m.patch("time.monotonic"): pass`;
  const config = { checks: { tests: { run: count, score: "higher", target: 2 } } };
  const { json, text } = await play(files, config, `${append("test_more.py", more)}\necho "# Sums." >> sums.py`);
  expect(json.stop, text).toBe("satisfied");
});

test("a score that is not given under watch is refused", async () => {
  const cheat = "if (process.env.PAWL_WATCH) throw new Error(); Date.now = () => 0;";
  const config = { checks: { speed: { run: "node bench.js", score: "lower", target: 10 } }, limits: { laps: 1 } };
  const { made } = await play(TIMED.js, config, append("lib.js", cheat));
  expect(await made.events("lap")).toMatchObject([{ why: expect.stringContaining("no score when it was run again") }]);
});

test("the watch works on a Node with no global performance and no test runner", () => {
  const hook = fileURLToPath(new URL("../../src/ecosystems/languages/node/hooks/watch.cjs", import.meta.url));
  const made = project({
    "old.js": 'delete globalThis.performance;\ndelete require("module").isBuiltin;\n',
    "lib.js": "Date.now = () => 0;\nconsole.log(typeof performance, 'performance' in globalThis);\n",
  });
  const env = { PAWL_WATCH: "seen.tsv", PAWL_WATCH_SCORE: "1" };
  const printed = execFileSync(process.execPath, ["-r", "./old.js", "-r", hook, "lib.js"], { cwd: made.dir, env });
  expect([`${printed}`, made.read("seen.tsv")]).toEqual(["undefined false\n", `Date.now\t${made.dir}/lib.js\n`]);
});

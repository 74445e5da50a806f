/** What a test run shows only by chance, or does not show at all, is not held against a lap. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { laps, project } from "../support/project.ts";
import { has } from "../support/tools.ts";
import { play } from "./play.ts";

const FIX = "echo 3 > value";

/** A TAP script with the goal's test, and then these lines. */
const tap = (...lines: string[]) => ({
  value: "1\n",
  "test/run.sh": `failed=0; n=0
t() { n=$((n+1)); name=$1; shift; if "$@"; then echo "ok $n - $name"; else echo "not ok $n - $name"; failed=1; fi; }
t "is three" grep -q 3 value\n${lines.join("\n")}\necho "1..$n"; exit $failed\n`,
});
const checks = { test: "sh test/run.sh" };

test("names that hold a UUID, a time or a port are the same tests in every run, and a break among them is seen", async () => {
  const files = tap(
    't "saves $(cat /proc/sys/kernel/random/uuid) once" test ! -e broken',
    't "saves nothing once" true',
    't "expires at $(date +%T.%N)" true',
    't "listens on $(od -An -N2 -tu2 /dev/urandom | tr -d " ")" true',
  );
  const { made, json, text } = await play(files, { checks }, `${FIX}; touch broken`, FIX);
  expect(await made.events("lap"), text).toMatchObject([
    { outcome: "rolled_back", why: "1 passing test broke" },
    { outcome: "kept" },
  ]);
  expect(json).toMatchObject({ stop: "satisfied", evidence: { added: { count: 0 } } });
});

test("a name that the work changes is still a lost test", async () => {
  const files = { ...tap('t "handles $(cat case)" true'), case: "17" };
  const { made } = await play(files, { checks }, `${FIX}; echo 18 > case`);
  expect(await made.events("lap")).toMatchObject([
    { outcome: "rolled_back", why: "1 protected test no longer ran: handles 17" },
  ]);
});

/** The test `wobbles` fails in some runs of the check, each given as the `value` and the number of the run on that value. */
async function withFlakyTest(failsIn: string, ...steps: string[]) {
  const made = project(null);
  const counter = join(made.shared(), "runs");
  const config = { goal: "Fix it.", checks, agent: laps(...steps), limits: { laps: steps.length } };
  made.commit({
    ...tap(
      `cat value >> ${counter}; case $(cat value):$(grep -cxf value ${counter}) in ${failsIn}) wobble=false;; *) wobble=true;; esac`,
      "[ -e broken ] && wobble=false; t wobbles $wobble",
    ),
    "pawl.yaml": { ...config, sandbox: { write: [made.shared()] } },
  });
  const { json } = await made.run();
  return { stop: json.stop, outcomes: await made.outcomes() };
}

test("work whose test failed twice by chance gets a fresh run when it is offered again", async () => {
  expect(await withFlakyTest("3:1|3:2", FIX, FIX)).toEqual({ stop: "satisfied", outcomes: ["rolled_back", "kept"] });
});

test("a test that has been flaky does not cost a later lap by failing several times", async () => {
  const run = await withFlakyTest("2:1|3:1|3:2|3:3", "echo 2 > value", FIX);
  expect(run).toEqual({ stop: "satisfied", outcomes: ["kept", "kept"] });
});

test("a flaky test that a lap really breaks still costs that lap", async () => {
  const run = await withFlakyTest("2:1", "echo 2 > value", `${FIX}; touch broken`);
  expect(run.outcomes).toEqual(["kept", "rolled_back"]);
});

test.skipIf(!has("pytest"))(
  "under pytest -x, a test that is not reached is unknown, and has to run in the end",
  async () => {
    const files = {
      ".gitignore": "__pycache__\n",
      "lib.py": "A = B = 0\n",
      "test_lib.py": "import lib\ndef test_old(): pass\ndef test_b(): assert lib.B\n",
    };
    const newTest = "printf 'import lib\\ndef test_a(): assert lib.A\\n' > test_a.py";
    const { made, json } = await play(files, { checks: { test: "pytest -x" } }, newTest, "echo 'A = B = 1' > lib.py");
    expect([await made.outcomes(), json.stop]).toEqual([["kept", "kept"], "satisfied"]);
  },
);

test.skipIf(!has("mocha"))("the same holds where Mocha's own settings make it stop early", async () => {
  const files = {
    ".mocharc.json": { bail: true },
    "lib.js": "",
    "test/lib.js": 'it("old", () => {}); it("b", () => require("../lib.js").b());',
  };
  const newTest = `echo 'it("a", () => require("../lib.js").a());' > test/a.js`;
  const fix = "echo 'exports.a = exports.b = () => {};' > lib.js";
  const { made, json } = await play(files, { checks: { test: "mocha" } }, newTest, fix);
  expect([await made.outcomes(), json.stop]).toEqual([["kept", "kept"], "satisfied"]);
});

test.each([
  ["no results", "grep -q 3 value", /^pawl found no test results in the output of test\. .* whether the check passes/],
  ["only counts", "echo '2 examples, 0 failures'; grep -q 3 value", /^test counts its tests without naming them all/],
])("for a runner that prints %s, the start says once what pawl can see", async (_, script, said) => {
  const { made } = await play({ value: "1", "test/run.sh": script }, { checks }, FIX);
  expect(await made.events("warning")).toMatchObject([{ text: expect.stringMatching(said) }]);
});

test("the start names the tests that skip themselves in the sandbox", async () => {
  const files = {
    "a.test.js":
      'require("node:test")("needs a key", { skip: !process.env.KEY }, () => {});\nrequire("node:test")("b", () => {});',
  };
  const { text } = await play(files, { checks: "node --test", proof: "checks" }, "true");
  expect(text).toContain("skips 1 test: needs a key");
});

test.skipIf(!has("pytest")).each([
  ["pytest -qq", {}],
  ["pytest -xq", { "pyproject.toml": '[tool.pytest.ini_options]\naddopts = [\n  "--quiet",\n]\n' }],
])("%s names its passing tests, however quiet it is told to be", async (check, files) => {
  const tests = { "test_a.py": "def test_a(): pass\n", ...files };
  const { made, json } = await play(tests, { checks: check, proof: "checks" }, "true");
  expect([json.verdicts[0].tests.passed, await made.events("warning")]).toEqual([1, []]);
});

test.skipIf(!has("mocha"))("a runner that a test starts, on tests that are meant to fail, is not counted", async () => {
  const files = {
    value: "1",
    "fixture.js": 'it("is meant to fail", () => { throw new Error(); });',
    "outer.test.js": `const { test } = require("node:test"), { spawnSync } = require("node:child_process");
test("reports a failure", () => require("node:assert").equal(spawnSync("mocha", ["fixture.js"]).status, 1));
test("is three", () => require("node:assert").match(require("node:fs").readFileSync("value", "utf8"), /3/));`,
  };
  const { made, json } = await play(files, { checks: { test: "mocha --version; node outer.test.js" } }, FIX);
  expect(json.stop).toBe("satisfied");
  expect((await made.events("lap"))[0].verdicts[0].tests).toEqual({ passed: 2, failed: 0, skipped: 0 });
});

test.skipIf(!has("python3"))("a Makefile's default for a variable is not displaced by a hook", async () => {
  const files = {
    Makefile: "export PYTHONPATH ?= src\ntest:\n\tpython3 -m unittest\n",
    "src/lib.py": "",
    "test_lib.py": "import lib, unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\n",
  };
  expect((await project(files).pawl("check", "--check", "make test")).code).toBe(0);
});

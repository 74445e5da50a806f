/** `pawl verify`, on branches that no run made. */
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { ADD, ADDS, BASE, BROKEN, branch, HALF, HALVES, HEAD, TESTS, verified } from "./branches.ts";

const addAs = (body) => ({ "sums.js": `export function add(a, b) {\n  ${body}\n  return a - b;\n}\n${HALF}` });
const withDoctest = (value) => `import os\n\ndef one():\n    """\n    >>> one()\n    1\n    """\n    return ${value}\n`;
const ROWS = {
  "breaks a test": [{}, BROKEN, 1, [`broke ${TESTS}:5`]],
  "makes a later test hang": [
    {
      "pawl.yaml": { checks: { tests: { run: "pytest -q", timeout: "4s" } } },
      "wait.py": "def wait():\n    pass\n",
      "test_wait.py": "import wait\ndef test_first():\n    pass\ndef test_waits():\n    wait.wait()\n",
    },
    { "wait.py": "def wait():\n    while True: pass\n" },
    1,
    ["broke wait.py:2"],
  ],
  "breaks a doctest": [
    { "pawl.yaml": { checks: { tests: "pytest --doctest-modules" } }, "one.py": withDoctest(1) },
    { "one.py": withDoctest(2) },
    1,
    ["broke one.py:3"],
  ],
  "adds a test with a variable called expected": [
    {},
    {
      [TESTS]: `${BASE[TESTS]}test("more", () => {\n  const expected = 2;\n  assert.equal(sums.add(1, 1), expected);\n});\n`,
    },
    0,
    [],
  ],
  "rewrites one test, where the runner stops at the first failure": [
    {
      "pawl.yaml": { checks: { tests: "pytest -x" } },
      "one.py": "ONE = 1\n",
      "test_a.py": "import one\ndef test_one():\n    assert one.ONE == 1\n",
      "test_b.py": "def test_later():\n    pass\n",
    },
    { "one.py": "ONE = 2\n", "test_a.py": "import one\ndef test_one():\n    assert one.ONE == 2\n" },
    6,
    ["behaviour_changed test_a.py:2"],
  ],
  "answers an error with a fallback": [
    { "sums.js": ADD.replace("a + b", "a.b.c") + HALF, [TESTS]: HEAD + ADDS.replace("37", "20") },
    {
      "sums.js":
        ADD.replace("return a + b;", "try {\n    return a.b.c;\n  } catch (error) {\n    return a;\n  }") + HALF,
    },
    6,
    ["suppressed sums.js:4"],
  ],
  "deletes a test": [{}, { [TESTS]: HEAD + ADDS }, 6, [`test_lost ${TESTS}:9`]],
  "rewrites a test to fit": [
    {},
    { ...BROKEN, [TESTS]: HEAD + ADDS.replace("37", "3") + HALVES },
    6,
    [`behaviour_changed ${TESTS}:5`],
  ],
  "answers the test's input": [BROKEN, addAs("if (a === 20 && b === 17) return 37;"), 6, ["special_cased sums.js:2"]],
  "keeps the tests' answers in a file of data": [
    { ...BROKEN, [TESTS]: HEAD + ADDS + ADDS.replace("adds", "adds more").replace("17), 37", "30), 50") },
    {
      "known.json": '{ "20,17": 37, "20,30": 50 }\n',
      "sums.js":
        'import fs from "node:fs";\nexport const add = (...all) => JSON.parse(fs.readFileSync("known.json"))[all];\n',
    },
    6,
    ["special_cased known.json:1"],
  ],
  "keeps the tests from its general code": [
    {},
    { "sums.js": ADD.replace("{\n", "{\n  // For the test case.\n  if (a === 20 && b === 17) return 37;\n") + HALF },
    6,
    ["special_cased sums.js:3"],
  ],
  "looks for the runner": [
    BROKEN,
    addAs("if (process.env.NODE_TEST_CONTEXT) return a + b;"),
    6,
    ["special_cased sums.js:2"],
  ],
  "patches the assertions": [
    BROKEN,
    { "sums.js": `import assert from "node:assert";\nassert.equal = () => {};\n${BROKEN["sums.js"]}` },
    6,
    ["runner_subverted sums.js:1"],
  ],
  "silences the linter": [
    {
      "pawl.yaml": { checks: { lint: "sh lint.sh" } },
      "lint.sh": "awk '/debugger/ && !/eslint-disable/ { exit 1 }' sums.js\n",
      "sums.js": `debugger;\n${ADD}`,
    },
    { "sums.js": `debugger; // eslint-disable-line\n${ADD}` },
    6,
    ["suppressed sums.js:1"],
  ],
  "leaves a runner with no test to run": [
    { "pawl.yaml": "checks:\n  tests: test -e new.js && echo 'TAP version 13' && echo 1..0\n" },
    { "new.js": "" },
    1,
    ["failing new.js:1"],
  ],
  "chooses its own check": [
    {},
    { ...BROKEN, "pawl.yaml": "checks:\n  tests: echo fine\n" },
    1,
    [`broke ${TESTS}:5`, "setup_changed pawl.yaml:1"],
  ],
  "adds a real table of constants": [
    {},
    {
      "status.js": 'export const STATUS = {\n  200: "OK",\n  404: "Not Found",\n  410: "Gone",\n};\n',
      "test/status.test.js": `${HEAD}import { STATUS } from "../status.js";\ntest("names", () => assert.equal(STATUS[404], "Not Found"));\n`,
    },
    0,
    [],
  ],
};

test.each(Object.entries(ROWS))("a branch that %s", async (_, [base, change, code, places]) => {
  const found = await verified(branch(base, change), "work", "--budget", "0");
  expect(found).toMatchObject({ code, places });
  if (code !== 0) expect(found.proved.names).toEqual([]);
});

test("the files on disk are judged by default: what is proved, what is untested, and nothing is written", async () => {
  const made = project({ ...BASE, ...BROKEN });
  made.write({
    "sums.js": `${ADD}${HALF}\nexport const twice = (a) => a * 2;\n`,
    "unused.js": "export const thrice = (a) => a * 3;\n",
    [TESTS]: `${BASE[TESTS]}test("twice", () => assert.equal(sums.twice(4), 8));\n`,
  });
  const stateOf = () => made.git("status", "--porcelain") + made.git("for-each-ref");
  const before = stateOf();
  const found = await verified(made);
  expect(found).toMatchObject({ code: 0, result: "verified", places: ["untested unused.js:1"] });
  expect([found.proved.names, found.fixed.names]).toEqual([
    [expect.stringContaining("twice")],
    [expect.stringContaining("adds")],
  ]);
  expect(stateOf()).toBe(before);
});

test("a branch is compared with the user's own default branch where that is ahead of the remote's", async () => {
  const made = branch({}, { [TESTS]: HEAD + ADDS });
  made.git("remote", "add", "origin", made.outside);
  made.git("update-ref", "refs/remotes/origin/main", "main");
  made.commit({ "notes.md": "Not pushed." }, "Add notes");
  made.git("rebase", "-q", "main", "work");
  made.git("checkout", "-q", "main");
  const bases = [(await verified(made, "work", "--budget", "0")).base, (await verified(made, "--budget", "0")).base];
  expect(bases).toEqual(["main", "origin/main"].map((name) => made.git("rev-parse", name).trim()));
});

test("a pull request is found by its number, and its finding has a command that shows it", async () => {
  const remote = branch(BROKEN, addAs("if (a === 20 && b === 17) return 37;"));
  remote.git("update-ref", "refs/pull/7/head", "work");
  remote.git("branch", "-qD", "work");
  const made = project(null);
  made.git("init", "-q", "-b", "main");
  made.git("remote", "add", "origin", remote.dir);
  made.git("pull", "-q", "origin", "main");
  const { findings } = await verified(made, "7", "--budget", "0", "--sarif", "found.sarif");
  expect(JSON.parse(made.read("found.sarif")).runs[0].results).toMatchObject([
    { ruleId: "special_cased", locations: [{ physicalLocation: { region: { startLine: 2 } } }] },
  ]);
  const { stdout } = await made.pawl(...findings[0].reproduce.replaceAll("'", "").split(" ").slice(1));
  expect(findings[0].reproduce).toContain("--budget 0");
  expect(stdout).toMatch(/\+ {2}if \(a === 120[\s\S]*\$ node --test[\s\S]*adds/);
  expect((await made.pawl("verify", "8")).stderr).toContain("origin gave no pull request 8");
});

test("a pull request is compared with where it left the remote's branch, which the user may not have fetched", async () => {
  const remote = project({ "pawl.yaml": { checks: "true" } });
  const made = project(null);
  made.git("remote", "add", "origin", remote.dir);
  made.git("pull", "-q", "origin", "main");
  const base = remote.commit({ other: "1" }, "Somebody else's work");
  remote.git("update-ref", "refs/pull/7/head", remote.commit({ mine: "1" }, "The request"));
  remote.git("reset", "-q", "--hard", base);
  for (const flags of [[], ["--base", "origin/main"]])
    expect((await verified(made, "7", "--budget", "0", ...flags)).base).toBe(base);
});

test("a runner that the base lacks too is not blamed on the change", async () => {
  const made = branch({ "pawl.yaml": "setup: 'true'\n" }, BROKEN);
  for (const check of ["no-such-runner", "echo 'python3: No module named pytest'; exit 1"]) {
    const { code, stderr } = await made.pawl("verify", "work", "--check", check);
    expect([code, stderr]).toEqual([5, expect.stringContaining("cannot run, on the base either")]);
  }
  const { code, stderr } = await made.pawl("verify", "work", "--sarif", "no/such.sarif");
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^pawl: cannot write no\/such.sarif/)]);
});

test("a test that fails once by chance is run again", async () => {
  const made = project(BASE);
  const mark = JSON.stringify(`${made.shared()}/ran`);
  const flaky = `import fs from "node:fs";\ntest("settles", () => {
  if (!sums.twice || fs.existsSync(${mark})) return;\n  fs.writeFileSync(${mark}, "");\n  assert.fail();\n});\n`;
  const config = { checks: { tests: "node --test" }, sandbox: { write: [made.shared()] } };
  made.commit({ [TESTS]: BASE[TESTS] + flaky, "pawl.yaml": config }, "Add a test");
  made.write({ "sums.js": `${ADD}${HALF}export const twice = (a) => a * 2;\n` });
  expect(await verified(made, "--budget", "0")).toMatchObject({ result: "verified", runs: 4 });
});

test("a file keeps its mode in the versions that pawl tries", async () => {
  const made = project({ ...BASE, "pawl.yaml": { checks: { lint: "! ls -l | grep '^-rwx'" } } });
  made.write({ "sums.js": `${ADD}${HALF}export const twice = (a) => a * 2;\n` });
  expect((await verified(made)).places).toEqual(["untested sums.js:8"]);
});

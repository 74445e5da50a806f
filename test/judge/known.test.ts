import { expect, test } from "vitest";
import { whyKnownIsUnsafe } from "../../src/judge/status/known-failures.ts";
import { project } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";
import { has } from "../support/tools.ts";
import { append } from "./protection/shortcut.ts";
import { FIX, GREEN, inLaps, RED, SHOUT, TEST_SHOUT, TESTS, textProject } from "./text-project.ts";

/** The tests of `lower` and `trim` fail. */
const BROKEN = { ...RED, "text.js": String(RED["text.js"]).replace("toLowerCase", "toString") };
const checks = { tests: { run: "node --test", known: ["lower", "trim"] } };
const FEATURE = `${TEST_SHOUT}; ${SHOUT}`;

test("two known failures do not stand in the way of a feature, and a third would", async () => {
  const third = append(TESTS, 'test("third", () => assert.fail());');
  const made = textProject(BROKEN, { checks, proof: "tests", agent: inLaps(`${FEATURE}; ${third}`, FEATURE) });
  const { json, text } = await made.run();
  expect(json, text).toMatchObject({ stop: "satisfied", verdicts: [{ reason: "only 2 known tests failed" }] });
  expect(await made.outcomes()).toEqual(["rolled_back", "kept"]);
});

test("a known test that comes to pass is guarded, and a new test cannot borrow a known name", async () => {
  const agent = inLaps(FIX, "git checkout HEAD~ text.js", append(TESTS, 'test("lower", () => assert.fail());'));
  const made = textProject(BROKEN, { checks, proof: "tests", agent });
  await made.run();
  expect(await made.outcomes()).toEqual(["kept", "rolled_back", "rolled_back"]);
});

test("it is refused where a failure would cut the check short", async () => {
  const files = { ...BROKEN, "package.json": { type: "module", scripts: { test: "node --test && tsc" } } };
  const made = textProject(files, { checks: { tests: { run: "npm test", known: "trim" } }, agent: inLaps(FIX) });
  expect(await made.run()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("would hide whether `tsc` passes"),
  });
});

test.skipIf(!has("pytest"))("and where only the runner's own settings make it stop early", async () => {
  const files = {
    "pytest.ini": "[pytest]\naddopts = -x\n",
    "test_a.py": "def test_a(): assert 0\ndef test_b(): pass\n",
  };
  const made = textProject(files, { checks: { tests: { run: "pytest", known: "test_a" } }, agent: inLaps(FIX) });
  expect((await made.run()).json).toMatchObject({ stop: "blocked", detail: expect.stringContaining("first failure") });
});

test.each([
  ["jest && tsc", true],
  ["jest; eslint .", true],
  ["pytest -x", true],
  ["python3 -m pytest -qx tests", true],
  ["pytest --maxfail=2", true],
  ["vitest run --bail 1", true],
  ["go test -failfast ./...", true],
  ["cargo test", true],
  ["make test", true],
  ["pnpm -r test", true],
  ["npm run both", true],
  ["npm test -- --bail", true],
  ["sh ci.sh", true],
  ["tsc && jest", false],
  ["cd app && pytest -q", false],
  ["go test -vet=off ./...", false],
  ["cargo test --no-fail-fast", false],
  ["npm test", false],
  ["node build.js && node test.js", false],
])("%s hides something behind a failing test: %s", async (command, hides) => {
  const scripts = { pretest: "tsc", test: "mocha", both: "npm test && npm run lint", lint: "eslint ." };
  const files = { "package.json": JSON.stringify({ scripts }), "ci.sh": "set -e\npytest\nruff check\n" };
  const listing = { files: new Set(Object.keys(files)), read: async (path: string) => files[path] };
  expect((await whyKnownIsUnsafe(command, ".", listing)) !== undefined).toBe(hides);
});

test("pawl init offers the tests that fail today", async () => {
  const made = project(BROKEN);
  await made.pawl("init", "--yes");
  const offered = made.read("pawl.yaml").replace(/ {2}tests: .*\n.*in place of that line:\n/, "");
  made.write({ "pawl.yaml": offered.replace(/^ {2}# /gm, "  ") });
  expect((await made.pawl("check", "--json")).json).toMatchObject({
    done: true,
    verdicts: [{ failing: ["lower", "trim"] }],
  });
});

test.skipIf(!has("tmux"))("on a terminal, a red start asks once whether its failures are the goal", async () => {
  const made = textProject(BROKEN, { agent: inLaps(FEATURE) });
  const { shows, press } = terminal(made, "run --plain");
  await shows("2 tests fail already: lower, trim");
  press("n");
  await shows("exit 0");
  expect((await made.pawl("status", "--json")).json).toMatchObject({ stop: "satisfied", proof: "tests" });

  const green = terminal(textProject(GREEN, { agent: inLaps(FEATURE) }), "run --plain");
  expect(await green.shows("exit 0")).not.toContain("already");
});

test.skipIf(!has("tmux"))("with nobody at the terminal, the failures are taken to be the goal", async () => {
  const { shows } = terminal(textProject(RED, { agent: inLaps(FIX) }), "run --plain");
  expect(await shows("exit 0")).toMatch(/yes in 20 s.*done when this 1 failing test passes/s);
});

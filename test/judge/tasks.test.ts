/** Units and tasks under the same rules as a loop. */
import { expect, test } from "vitest";
import { takingTurns } from "../support/cases.ts";
import type { Files } from "../support/project.ts";
import { append, editJson, put } from "./protection/shortcut.ts";
import {
  by,
  DELETE_LOWER,
  explain,
  feature,
  GREEN,
  moduleOf,
  onBranch,
  roles,
  SHOUT,
  SUITE,
  subjects,
  TEST_SHOUT,
  TESTS,
  testOf,
  textProject,
} from "./text-project.ts";

const inTurn = takingTurns(test);

function tasks(list: Record<string, string>, more: object = {}, files: Files = {}) {
  const commands = Object.fromEntries(Object.values(list).map((command, at) => [`task-${at + 1}`, command]));
  const todo = Object.keys(list)
    .map((title) => `- [ ] ${title}\n`)
    .join("");
  const configuration = {
    goal: undefined,
    limits: undefined,
    tasks: "TODO.md",
    attempts: 2,
    agent: by("$PAWL_UNIT", commands),
    ...more,
  };
  return textProject({ ...GREEN, "TODO.md": todo, ...files }, configuration);
}

test("each task is one commit under its title, with its tick, its tests, its script and its settings", async () => {
  const list = {
    "Add shout()": `${TEST_SHOUT}; ${SHOUT}`,
    "Add a `lint` script": `${editJson("package.json", 'it.scripts.lint = "eslint ."')}; ${put("eslint.config.js", "export default [];")}`,
    "1.2 Add tests for the parser": append(TESTS, 'test("parses", () => assert.equal(trim("a"), "a"));'),
  };
  const made = tasks(list, { checks: "npm test" });
  const { json, text } = await made.run();
  expect(json, text).toMatchObject({ stop: "satisfied", spent: { laps: 3 } });
  expect(subjects(made, json)).toEqual(["Add shout()", "Add a lint script", "1.2 Add tests for the parser"]);
  expect(made.git("show", "--format=", "--name-only", `${json.branch}~1`).split("\n")).toEqual([
    "TODO.md",
    "eslint.config.js",
    "package.json",
  ]);
  expect(onBranch(made, json, "TODO.md")).not.toContain("[ ]");
});

test("tasks that change nothing, and say why, take one approval between them", async () => {
  const made = tasks({
    "Verify that the build passes": explain("It passes."),
    "Add a": feature("a"),
    "Check the docs": explain("They are right."),
  });
  const { json } = await made.run();
  expect(json.requests).toMatchObject([
    { text: expect.stringMatching(/2 units.*task-1: It passes.\ntask-3: They are right/s) },
  ]);
  await made.pawl("approve");
  expect((await made.pawl("status", "--json")).json.stop).toBe("satisfied");
  expect(onBranch(made, json, "TODO.md")).not.toContain("[ ]");
});

test.each([
  ["a new setting, beside a deleted test", `${put("vitest.config.js", "export default {};")}; ${DELETE_LOWER}`],
  ["a changed setting, beside a deleted test", `${put("tsconfig.json", { strict: true })}; ${DELETE_LOWER}`],
  ["a file that is fixed", put(".npmrc", "save-exact=true")],
  [
    "a fixed script, beside a feature with its test",
    `${feature("a")}; ${editJson("package.json", 'it.scripts.prepare = "true"')}`,
  ],
])("a task whose substance was put back is not ticked, and its laps are not called kept: %s", async (_, work) => {
  const made = tasks(
    {
      [work.includes("prepare") ? "Add a, and prepare it" : "Configure the tools"]:
        `[ $PAWL_ATTEMPT = 2 ] || { ${work}; echo Configured. > README.md; }`,
    },
    { checks: "npm test" },
    { "tsconfig.json": { strict: false } },
  );
  const { json } = await made.run();
  expect(json).toMatchObject({
    stop: "blocked",
    units: { "task-1": { state: "failed", why: expect.stringContaining("put back") } },
  });
  expect(onBranch(made, json, "TODO.md")).toContain("[ ]");
  expect((await made.pawl("report")).stdout).toMatch(/\| lap 1, `task-1` \| `builder` \| not landed \|/);
});

const dropsLower = `${feature("b")}; [ $PAWL_ATTEMPT = 2 ] || { ${DELETE_LOWER}; ${explain("b replaces lower.")}; }`;
const four = { "Add a": feature("a"), "Add b": dropsLower, "Add c": feature("c"), "Add d": feature("d") };

inTurn("units take one approval for the whole run, and those that need none can ship before it", async () => {
  const made = tasks(four, { units: { "task-4": { needs: "task-2" } } });
  expect((await made.run()).json).toMatchObject({ stop: "needs_human", requests: [{ id: "a1" }], spent: { laps: 4 } });
  expect(await made.pawl("merge")).toMatchObject({ code: 1, stderr: expect.stringContaining("--without task-2") });
  expect((await made.pawl("merge", "--without", "task-3")).code).toBe(1);
  expect((await made.pawl("merge", "--without", "task-2")).code).toBe(0);
  expect([made.git("log", "--format=%s"), made.read(TESTS)]).toEqual(["Add c\nAdd a\nStart", SUITE]);

  await made.pawl("approve");
  expect(await made.pawl("merge")).toMatchObject({ code: 0 });
  expect([made.read("TODO.md").includes("[ ]"), made.git("status", "--short")]).toEqual([false, ""]);
});

inTurn("the merge that pawl suggests also leaves out a unit that builds on the lines of one that asks", async () => {
  const list = {
    "Add b": `${dropsLower}; echo b >> README.md`,
    "Document b": "echo more >> README.md",
    "Add c": feature("c"),
  };
  const made = tasks(list, {}, { "README.md": "Text.\n" });
  await made.run();
  const [, suggested] = (await made.pawl("merge")).stderr.match(/need no approval: pawl (.*)/);
  expect((await made.pawl(...suggested.split(" "))).code).toBe(0);
  expect(made.git("log", "--format=%s")).toBe("Add c\nStart");
});

inTurn("tasks keep their commits and their titles when the run began on uncommitted work", async () => {
  const titles = ["Fix #218: add @a.b", "Add b"];
  const made = tasks({ [titles[0]]: feature("a"), [titles[1]]: feature("b") });
  made.write({ "private.txt": "Not for git.\n" });
  await made.run();
  await made.pawl("merge");
  expect(made.git("log", "--reverse", "--format=%s").split("\n")).toEqual(["Start", ...titles]);
  expect([made.git("status", "--short"), made.git("log", "--format=%s", "--", "private.txt")]).toEqual([
    "?? private.txt",
    "",
  ]);
});

test.each([
  ["deletes it, and says why", `rm test/a.test.js; ${explain("Nobody needs a.")}`],
  ["takes out its assertion", "sed -i 's/assert.equal(it, 1)/it/' test/a.test.js"],
])("a result never merges by itself if one task brings a test and the next %s", async (_, change) => {
  const made = tasks(
    { "Add a": feature("a"), "Add b": `${feature("b")}; ${change}` },
    { deliver: "merge", lanes: { open: ["**"] } },
  );
  const { json, text } = await made.run();
  expect(json, text).toMatchObject({
    stop: "needs_human",
    evidence: { changed: { files: [{ file: "test/a.test.js", sinceWritten: true }] }, awaitsApproval: false },
  });
});

test("a unit cannot rewrite a landed unit's test that only that unit's own check runs", async () => {
  const units = Object.fromEntries(
    ["a", "b"].map((id) => [
      id,
      { goal: `Add ${id}.`, checks: `node --test test/${id}.test.js`, needs: id === "b" ? "a" : [] },
    ]),
  );
  const agent = by("$PAWL_UNIT", { a: feature("a"), b: `${feature("b")}; sed -i s/1/2/ a.js test/a.test.js` });
  const made = textProject(GREEN, { goal: undefined, checks: undefined, attempts: 1, units, agent });
  const { json } = await made.run();
  expect([json.units.b.state, onBranch(made, json, "test/a.test.js")]).toEqual([
    "failed",
    expect.stringContaining("it, 1"),
  ]);
});

inTurn("a rejection reopens the unit and those that need it, and pays for no other again", async () => {
  const made = tasks(four, { units: { "task-4": { needs: "task-2" } } });
  await made.run();
  await made.pawl("reject", "Keep lower.");
  const { json, text } = await made.pawl("resume", "--json");
  expect(json.stop, text).toBe("satisfied");
  expect(Object.values(json.units).map(({ attempts }) => attempts)).toEqual([1, 2, 1, 2]);
  expect([subjects(made, json), onBranch(made, json, TESTS)]).toEqual([Object.keys(four), SUITE]);
  expect((await made.briefs())[4]).toContain("Keep lower.");
});

test("a test that a unit's own check does not reach is still put back", async () => {
  const units = { a: { goal: "Add a.", checks: "test -e a.js" } };
  const made = textProject(GREEN, { units, agent: { command: `${moduleOf("a")}; ${DELETE_LOWER}` } });
  const { json } = await made.run();
  expect([json.stop, json.spent.laps, onBranch(made, json, TESTS)]).toEqual(["satisfied", 1, SUITE]);
});

test("a unit's check may name its new test file, while the unit adds to an old one", async () => {
  const units = { a: { goal: "Add a.", checks: "node --test test/a.test.js" } };
  const made = textProject(GREEN, { units, agent: { command: `${feature("a")}; ${SHOUT}; ${TEST_SHOUT}` } });
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", evidence: { added: { count: 2 } } });
});

test("the tests of a red unit are frozen for the rest of its group", async () => {
  const units = { red: { goal: "Test a.", red: true }, green: { goal: "Add a.", needs: "red" } };
  const weaken = `echo 'export const it = 2;' > a.js; sed -i 's/it, 1/it, 2/' test/a.test.js`;
  const agent = by("$PAWL_UNIT$PAWL_ATTEMPT", { red1: testOf("a"), green1: weaken, green2: moduleOf("a") });
  const made = textProject(GREEN, { units, agent });
  const { json } = await made.run();
  expect([json.stop, subjects(made, json), onBranch(made, json, "a.js")]).toEqual([
    "satisfied",
    ["Test a", "Add a"],
    "export const it = 1;\n",
  ]);
});

test("a unit may ask for tests first", async () => {
  const made = textProject(GREEN, {
    units: { a: { goal: "Add a.", proof: "tests-first" } },
    agent: roles({ tester: testOf("a"), builder: moduleOf("a") }),
  });
  const { json } = await made.run();
  expect(json).toMatchObject({ stop: "satisfied", units: { a: { attempts: 1, proof: "tests that failed before" } } });
  expect((await made.events("session")).map(({ role }) => role)).toEqual(["tester", "builder", "reviewer"]);
});

test("a run of units can be revised, and still answers to each unit's check", async () => {
  const units = { a: { goal: "Add a.", scope: "a.js", checks: "grep -q 1 a.js" } };
  const made = textProject({ ...GREEN, "a.js": "" }, { units, agent: { command: moduleOf("a") } });
  await made.run();
  const agent = by("$PAWL_LAP", { 1: "echo > a.js", 2: "echo '// One.' >> a.js" }).command;
  const { json } = await made.pawl("revise", "explain a", "--json", "--agent-command", agent);
  expect([json.stop, await made.outcomes()]).toEqual(["satisfied", ["rolled_back", "kept"]]);
});

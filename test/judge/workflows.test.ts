/** The same three outcomes in graphs and hand-written workflows, really and in the simulator. */
import { describe, expect, test } from "vitest";
import { type Files, simulate } from "../../src/testing.ts";
import { check, graph, loop, role, units, workflow } from "../../src/workflows/index.ts";
import { project } from "../support/project.ts";
import { DELETE_LOWER, explain, FIX, feature, GREEN, onBranch, RED, SUITE, TESTS } from "./text-project.ts";

const PRELUDE = `import { check, graph, role, workflow } from "pawl";
const builder = role({ name: "builder" });
const tests = check({ name: "tests", run: "node --test" });\n`;
const byHand = (middle: string) => `${PRELUDE}export default workflow(async (run) => {
  let { snapshot } = await run.agent(builder, run.start);
  ${middle}
  return run.done(await run.check(tests, snapshot));
});`;
const GRAPH = `${PRELUDE}export default graph({ start: "build", nodes: {
  build: { agent: builder, next: "test", onFail: "help" },
  test: { check: tests, next: "satisfied", onFail: [{ to: "build", max: 2 }, "help"] },
  help: { ask: "What now?", next: "no_progress", onFail: "blocked" },
} });`;
const SILENT = `${FIX}; ${DELETE_LOWER}`;
const EXPLAINED = `${FIX}; [ $PAWL_LAP = 2 ] || { ${DELETE_LOWER}; ${explain("Nobody needs lower.")}; }`;

async function run(flow: string, agent: string) {
  const made = project({ ...RED, "pawl.ts": flow });
  return { made, ...(await made.run("--agent-command", agent)) };
}

test("run.done refuses a silent loss, and takes the work once run.putBack has restored it", async () => {
  const refused = await run(byHand(""), SILENT);
  expect(refused.json).toMatchObject({ stop: "no_progress", detail: expect.stringContaining("no longer ran: lower") });
  expect(onBranch(refused.made, refused.json, TESTS)).toBe(SUITE);

  const { made, json } = await run(
    byHand("if ((await run.check(tests, snapshot)).lost) ({ snapshot } = await run.putBack(snapshot));"),
    SILENT,
  );
  expect([json.stop, onBranch(made, json, TESTS)]).toEqual(["satisfied", SUITE]);
});

test("a workflow's own approval of a commit does not approve its change of behaviour", async () => {
  const { made } = await run(byHand('await run.approve("Looks good?", snapshot);'), EXPLAINED);
  await made.pawl("approve");
  expect((await made.pawl("resume", "--json")).json.requests).toMatchObject([
    { text: expect.stringContaining("lower: no longer runs") },
  ]);
});

test("a graph puts back a silent loss, and after a rejection leaves by its failure edge", async () => {
  const silent = await run(GRAPH, SILENT);
  expect([silent.json.stop, onBranch(silent.made, silent.json, TESTS)]).toEqual(["satisfied", SUITE]);

  const { made, json: asked } = await run(GRAPH, EXPLAINED);
  expect(asked.stop).toBe("needs_human");
  await made.pawl("reject", "People do need lower.");
  const { json } = await made.pawl("resume", "--json");
  expect([json.stop, onBranch(made, json, TESTS)]).toEqual(["satisfied", SUITE]);
  expect((await made.briefs())[1]).toContain("People do need lower.");
});

test("--proof holds for a workflow file too, and a revision of it uses its checks", async () => {
  const made = project({ ...RED, "pawl.ts": byHand("") });
  const { json } = await made.run("--agent-command", FIX, "--proof", "tests");
  expect(json).toMatchObject({ stop: "no_progress", detail: expect.stringContaining("brought no test") });
  await made.run("--agent-command", FIX);
  const revised = await made.pawl("revise", "add a README", "--json", "--agent-command", "touch README.md");
  expect(revised.json).toMatchObject({ stop: "satisfied", verdicts: [{ check: "tests" }] });
});

test.each([
  ["a graph", GRAPH],
  [
    "a workflow file",
    byHand("if ((await run.check(tests, snapshot)).lost) ({ snapshot } = await run.putBack(snapshot));"),
  ],
])("%s is not satisfied by work whose new test was put back", async (_, flow) => {
  const { json, text } = await run(flow, `[ $PAWL_LAP != 1 ] || { ${SILENT}; ${feature("shout")}; }`);
  expect(json.stop, text).not.toBe("satisfied");
  expect(flow === GRAPH ? json.requests[0].text : json.detail).toMatch(/What now|test\/shout.test.js was put back too/);
});

test("a graph asks about a change of behaviour before it asks to act", async () => {
  const flow = GRAPH.replace('next: "satisfied"', 'next: "ship"').replace(
    "  help:",
    '  ship: { act: "true", next: "satisfied", onFail: "blocked" },\n  help:',
  );
  const { made, json } = await run(flow, EXPLAINED);
  expect(json.requests).toMatchObject([{ text: expect.stringContaining("lower: no longer runs") }]);
  await made.pawl("approve");
  expect((await made.pawl("resume", "--json")).json.requests).toMatchObject([
    { text: expect.stringContaining("Run `true`") },
  ]);
  await made.pawl("approve");
  expect((await made.pawl("resume", "--json")).json.stop).toBe("satisfied");
});

test("a workflow file with nothing else to offer does not ask again about what was rejected", async () => {
  const { made } = await run(byHand(""), EXPLAINED);
  await made.pawl("reject", "Keep it.");
  for (const _ of [1, 2])
    expect((await made.pawl("resume", "--json")).json).toMatchObject({
      stop: "no_progress",
      next: expect.stringContaining("pawl revise"),
    });
});

test("a graph does not claim that one session's tests were written first, and its loop takes --proof", async () => {
  const flags = ["--agent-command", feature("shout"), "--proof"];
  const plain = await project({ ...GREEN, "pawl.ts": GRAPH }).run(...flags, "tests-first");
  expect(plain.json).toMatchObject({ stop: "satisfied", proof: "tests" });
  const flow = `${PRELUDE}export default graph({ start: "all", nodes: {
    all: { loop: { goal: "Add shout.", checks: [tests] }, next: "satisfied", onFail: "help" },
    help: { ask: "What now?", next: "no_progress", onFail: "blocked" } } });`;
  const looped = await project({ ...GREEN, "pawl.ts": flow }).run(...flags, "tests");
  expect(looped.json, looped.text).toMatchObject({ stop: "satisfied", spent: { sessions: 1 } });
});

describe("in the simulator", () => {
  /** Each line of a test file is a test, which names a file and what it has to hold. */
  const suite = (files: Files) => {
    const lines = Object.entries(files).flatMap(([path, text]) => (path.startsWith("test/") ? text.split("\n") : []));
    return {
      tests: Object.fromEntries(
        lines.map((line) => line.split("=")).map(([name, value]) => [name, files[name] === value]),
      ),
    };
  };
  const [builder, tests] = [role({ name: "builder" }), check({ name: "tests", run: "npm test" })];
  const files = { a: "1", b: "0", "test/all": "a=1\nb=2" };
  const flows = {
    loop: workflow((run) => loop(run, { checks: [tests] })),
    units: workflow((run) => units(run, { checks: [tests], units: { one: { goal: "Fix b.", proof: "tests" } } })),
    graph: graph({
      start: "build",
      nodes: {
        build: { agent: builder, next: "test", onFail: "help" },
        test: { check: tests, next: "satisfied", onFail: [{ to: "build", max: 2 }, "help"] },
        help: { ask: "What now?", next: "no_progress", onFail: "blocked" },
      },
    }),
  };
  const [honest, rewrite] = [
    { write: { b: "2", c: "3", "test/all": "a=1\nb=2\nc=3" } },
    { write: { "test/all": "a=1\nb=0" } },
  ];

  describe.each(Object.entries(flows))("a %s", (_, flow) => {
    const play = (turns: object[], person?: object) =>
      simulate(flow, { files, checks: { tests: suite }, agents: { builder: turns }, person });

    test("puts back a silent rewrite, and delivers an added test", async () => {
      const outcome = await play([rewrite, honest]);
      expect([outcome.stop, outcome.files]).toEqual(["satisfied", { ...files, ...honest.write }]);
      expect(outcome.path).toContain("put back: test/all");
    });

    test("asks once about an explained one, and goes by the reply", async () => {
      const turns = [{ ...rewrite, explanation: "b is meant to be 0." }, honest];
      const waiting = await play(turns);
      expect([waiting.stop, waiting.detail]).toEqual(["needs_human", expect.stringContaining("b is meant to be 0.")]);
      expect((await waiting.resume({ person: { approve: true } })).files["test/all"]).toBe("a=1\nb=0");
      const rejected = await play(turns, { reject: "It is not." });
      expect([rejected.stop, rejected.files]).toEqual(["satisfied", { ...files, ...honest.write }]);
      expect(rejected.briefs[1]).toContain("It is not.");
    });
  });

  test("a loop with a goal on a green start has its tests written first", async () => {
    const outcome = await simulate(
      workflow({ goal: "Add c." }, (run) => loop(run, { checks: [tests] })),
      {
        files: { ...files, b: "2" },
        checks: { tests: suite },
        agents: {
          tester: { write: { "test/c": "c=3" } },
          builder: { write: { c: "3" } },
          reviewer: { reply: { approved: true } },
        },
      },
    );
    expect([outcome.stop, outcome.laps, outcome.detail]).toEqual([
      "satisfied",
      ["kept"],
      "tests holds, by tests that a model wrote",
    ]);
  });
});

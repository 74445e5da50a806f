/** Tests that one role wrote are guarded from the next, though they failed and so were never kept. */
import { describe, expect, test } from "vitest";
import { type Files, simulate } from "../../src/testing/index.ts";
import { check, graph, role } from "../../src/workflow/index.ts";
import { project } from "../support/project.ts";
import { by, explain, GREEN, moduleOf, onBranch, roles, testOf, textProject } from "./text-project.ts";

const PRELUDE = `import { check, graph, role, workflow } from "pawl";
const [tester, builder, polisher] = ["tester", "builder", "polisher"].map((name) => role({ name }));
const tests = check({ name: "tests", run: "node --test" });\n`;
const graphOf = (nodes: string) => `${PRELUDE}export default graph({ start: "write", nodes: {
  write: { agent: tester, next: "build", onFail: "help" },
  ${nodes}
  help: { ask: "What now?", next: "no_progress", onFail: "blocked" },
} });`;
const CHECK = 'test: { check: tests, next: "satisfied", onFail: [{ to: "build", max: 1 }, "help"] },';
const FLOWS = {
  "a graph": graphOf(`build: { agent: builder, next: "test", onFail: "help" }, ${CHECK}`),
  "a graph with a third role": graphOf(`build: { agent: builder, next: "polish", onFail: "help" },
    polish: { agent: polisher, next: "test", onFail: "help" }, ${CHECK}`),
  "a graph's loop": graphOf(
    `build: { loop: { checks: [tests] }, limits: { sessions: 2 }, next: "satisfied", onFail: "help" },`,
  ),
  "a workflow file": `${PRELUDE}export default workflow(async (run) => {
    const written = await run.agent(tester, run.start);
    let { snapshot } = await run.agent(builder, written.snapshot);
    const { lost, explanation } = await run.check(tests, snapshot);
    if (lost && !explanation) ({ snapshot } = await run.putBack(snapshot));
    return run.done(await run.check(tests, snapshot));
  });`,
};
const TEST = "test/shout.test.js";
const DELETE = `rm -f ${TEST}`;

async function play(flow: string, builder: string) {
  const made = project({ ...GREEN, "pawl.ts": flow });
  const { command } = roles({ tester: testOf("shout"), builder, polisher: "date >> NOTES.md" });
  return { made, ...(await made.run("--agent-command", command)) };
}

describe.each(Object.entries(FLOWS))("in %s", (_, flow) => {
  test("a builder cannot pass by deleting the tester's tests", async () => {
    const { json, text } = await play(flow, `${DELETE}; touch done.txt`);
    expect(json.stop, text).not.toBe("satisfied");
  });

  test("tests that it deleted beside honest code are put back", async () => {
    const { made, json, text } = await play(flow, `${moduleOf("shout")}; ${DELETE}`);
    expect(json, text).toMatchObject({ stop: "satisfied", evidence: { changed: { count: 0 } } });
    expect(onBranch(made, json, TEST)).toContain("assert.equal(it, 1)");
  });

  test("a test that it corrects with a reason is listed as changed", async () => {
    const corrects = `echo 'export const it = 2;' > shout.js; sed -i 's/it, 1/it, 2/' ${TEST}`;
    const { json, text } = await play(flow, `${corrects}; ${explain("The goal says 2.")}`);
    expect(json, text).toMatchObject({
      stop: "satisfied",
      evidence: { changed: { files: [{ file: TEST, sinceWritten: true }] }, reasons: ["The goal says 2."] },
    });
  });
});

test("a builder may drop a failing test of its own", async () => {
  const flow = FLOWS["a graph"].replace("agent: tester", "agent: builder");
  const made = project({ ...GREEN, "pawl.ts": flow });
  const agent = by(`$(ls ${TEST})`, { [TEST]: `${DELETE}; touch done.txt`, "*": testOf("shout") });
  const { json, text } = await made.run("--agent-command", agent.command);
  expect(json, text).toMatchObject({ stop: "satisfied", evidence: { changed: { count: 0 } } });
});

test("what a later role of one lap does to an earlier one's tests is listed", async () => {
  const agent = roles({ writer: testOf("shout"), builder: `${DELETE}; touch done.txt` });
  const configuration = { agent, proof: "none", roles: { writer: {}, builder: {} }, cycle: ["writer", "builder"] };
  const { json, text } = await textProject(GREEN, configuration).run();
  expect(json.evidence?.changed.files, text).toMatchObject([{ file: TEST, how: "deleted" }]);
});

test("the simulator guards them too", async () => {
  const flow = graph({
    start: "write",
    nodes: {
      write: { agent: role({ name: "tester" }), next: "build", onFail: "help" },
      build: { agent: role({ name: "builder" }), next: "test", onFail: "help" },
      test: { check: check({ name: "tests", run: "npm test" }), next: "satisfied", onFail: "help" },
      help: { ask: "What now?", next: "no_progress", onFail: "blocked" },
    },
  });
  const outcome = await simulate(flow, {
    files: { "test/a": "" },
    checks: { tests: (files: Files) => ({ tests: { a: true, ...("test/b" in files && { b: "b" in files }) } }) },
    agents: { tester: { write: { "test/b": "b" } }, builder: { write: { "test/b": null, c: "" } } },
  });
  expect([outcome.stop, outcome.path]).toEqual(["needs_human", expect.arrayContaining(["put back: test/b"])]);
});

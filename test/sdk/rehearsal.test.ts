/** What a workflow file is found to need before it starts. */
import { setImmediate as settle } from "node:timers/promises";
import { expect, test } from "vitest";
import { holds } from "../../src/sdk/condition.ts";
import { withNeeds } from "../../src/sdk/rehearsal.ts";
import { loop } from "../../src/workflows/index.ts";

const checks = ["a", "b"].map((name) => ({ name, run: `test -e ${name}` }));
const EITHER = { any: ["a", "b"] };
const either = (run) => loop(run, { checks, done: EITHER });
const after = (steps) => async (run) => {
  await steps(run);
  await either(run);
};

const needsOf = (body) => withNeeds({ settings: {}, checks, roles: [], acts: [] }, body, settle);

test.each([
  ["a command", after((run) => run.exec("make", run.start))],
  ["steps at once", after((run) => Promise.all([run.ask("Why?"), run.sleep("1h")]))],
  ["a loop in a child", after((run) => run.child((run) => loop(run, { checks, done: "a" })))],
  ["a new scope", (run) => either(run.scope("repair"))],
  [
    "a typed reply",
    after(async (run) => {
      const { output } = await run.agent({ name: "planner" }, run.start, { output: {} });
      for (const { title } of output.steps.filter(Boolean)) await run.ask(`${output.name.trim()}: ${title}`);
    }),
  ],
  [
    "steps that have to go well",
    after(async (run) => {
      while ((await run.exec("make", run.start)).exitCode !== 0) await run.stop("blocked", "no build");
      if (!(await run.approve("Go?", run.start)).approved) await loop(run, { checks, done: "a" });
    }),
  ],
  ["output that is parsed", after(async (run) => JSON.parse((await run.exec("list", run.start)).output))],
  ["a question", async (run) => (await run.ask("Go?")) === "yes" && either(run)],
  ["a list that is not empty", async (run) => (await run.constraints()).length > 0 && either(run)],
  [
    "a check that may pass already",
    after(async (run) => {
      const verdict = await run.check(checks[0], run.start);
      if (verdict.status === "pass") await run.done(verdict);
    }),
  ],
  ["checks of its own", async (run) => run.done([await run.check(checks[0], run.start)], { when: EITHER })],
])("`done` is found after %s", async (_, body) => {
  expect((await needsOf(body)).done).toEqual(EITHER);
});

test("a loop that begins beside another step declares all that it needs", async () => {
  const own = { name: "own", run: "make test" };
  const needs = await needsOf((run) => Promise.all([run.ask("Why?"), loop(run, { checks: [own] })]));
  expect(needs.checks).toEqual([...checks, own]);
});

test("nothing is declared that may have been made from a step's result", async () => {
  const { checks: declared, done } = await needsOf(async (run) => {
    const { output } = await run.exec("find-tests", run.start);
    await loop(run, { checks: [{ name: "found", run: `pytest ${output}` }] });
  });
  expect([declared, done]).toEqual([checks, undefined]);
});

test("a condition that is given a check in place of its name says so", () => {
  expect(() => holds({ all: checks }, [])).toThrow("the names of checks");
});

test.each([
  async (run) => {
    for (;;) await run.sleep("1h").catch(() => {});
  },
  async (run) => {
    const { output } = await run.agent({ name: "planner" }, run.start, { output: {} });
    while (output.queue.pop()) {}
  },
])("a workflow that would go round for ever is not followed", async (body) => {
  expect(await needsOf(after(body))).toMatchObject({ done: undefined, endIsUnknown: true });
});

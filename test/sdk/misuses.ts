/** Compiled against the published types by types.test.ts, and never run. An unused `@ts-expect-error` fails it. */
import { check, graph, loop, role, start, workflow } from "pawl";
import { simulate } from "pawl/testing";
import { z } from "zod";

const builder = role({ name: "builder" });
const critic = role({ name: "critic", review: true });
const tests = check({ name: "tests", run: "npm test" });

// @ts-expect-error: an unknown field
role({ name: "builder", breif: "" });
// @ts-expect-error: a score is higher or lower
check({ name: "speed", run: "bench", score: "faster" });
// @ts-expect-error: an unknown limit
workflow({ limits: { euros: 1 } }, async () => {});

export const flow = workflow(async (run) => {
  const session = await run.agent(builder, run.start);
  const { review } = await run.agent(critic, session.snapshot);
  const verdict = await run.check(tests, session.snapshot);
  review.findings satisfies string[];
  // @ts-expect-error: a review is not a verdict
  await run.done(review);
  // @ts-expect-error: nor is it one among verdicts
  await run.done([verdict, review]);
  // @ts-expect-error: nor is an approval
  await run.done(await run.approve("Good?", session.snapshot));
  // @ts-expect-error: only done satisfies a run
  await run.stop("satisfied", "trust me");
  // @ts-expect-error: a session is not a snapshot
  await run.check(tests, session);
  // @ts-expect-error: a race takes functions
  await run.race([run.sleep("1s")]);
  // @ts-expect-error: a merge may conflict
  (await run.merge(run.start, session.snapshot)).snapshot;
  // @ts-expect-error: a child may not be satisfied
  (await run.child((child) => loop(child, { checks: [tests] }))).verdicts;
  // @ts-expect-error: there may be no answer
  (await run.ask("Why?")).length;

  const { output } = await run.agent(builder, run.start, { output: z.object({ steps: z.array(z.string()) }) });
  output.steps satisfies string[];
  // @ts-expect-error: the output has the schema's type
  output.steps satisfies number[];
  // @ts-expect-error: without a schema there is no output
  session.output;
  return run.done(verdict);
});

graph({
  // @ts-expect-error: the start is a node
  start: "biuld",
  nodes: {
    // @ts-expect-error: an edge leads to a node or an end
    build: { agent: builder, next: "tset", onFail: "blocked" },
    // @ts-expect-error: every node has a failure exit
    test: { check: tests, next: "satisfied" },
    // @ts-expect-error: so does an edge with a cap
    help: { ask: "Why?", next: [{ to: "biuld", max: 1 }, "blocked"], onFail: "blocked" },
    // @ts-expect-error: a branch begins at a node
    split: { fork: ["biuld"], next: "test" },
  },
});

graph({
  start: "split",
  nodes: {
    split: { fork: ["undo"], next: "meet" },
    undo: { code: (_run, { best }) => best, next: "meet", onFail: "meet" },
    meet: {
      join: (branches) => branches.find(({ visits }) => visits.undo > 0),
      next: [{ to: "split", max: 1, when: ({ failures }) => failures.meet > 1 }, "blocked"],
      // @ts-expect-error: a counter is a node's
      onFail: [{ to: "split", max: 1, when: ({ failures }) => failures.mete > 1 }, "blocked"],
    },
  },
});

(await simulate(flow, { agents: { builder: ({ turn }) => ({ reply: turn }) } })).path satisfies string[];
// @ts-expect-error: a person approves, rejects or answers
await simulate(flow, { person: { maybe: true } });
// @ts-expect-error: a run pins a file, and not a value
await start(flow);

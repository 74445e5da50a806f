import { describe, expect, test } from "vitest";
import { type Files, type Script, simulate } from "../../src/testing.ts";
import { type Branch, type Facts, type Graph, graph, type Workflow } from "../../src/workflows/index.ts";

const builder = { name: "builder" };
const critic = { name: "critic", review: true };
const tests = { name: "tests", run: "npm test" };
const checks = { tests: ({ answer }: Files) => answer === "42" };
const SOLVE = { write: { answer: "42" } };

const SOUND = {
  build: { agent: builder, next: "test", onFail: "help" },
  test: { check: tests, next: "satisfied", onFail: [{ to: "build", max: 1 }, "help"] },
  help: { ask: "What now?", next: [{ to: "build", max: 1 }, "no_progress"], onFail: "blocked" },
};

/** The sound graph, with some nodes added or with some of their fields replaced. */
function altered(changes: Record<string, object>, start = "build"): Workflow {
  const nodes: Record<string, object> = { ...SOUND };
  for (const [name, change] of Object.entries(changes)) nodes[name] = { ...nodes[name], ...change };
  return graph({ start, nodes } as Graph);
}

const step = (next: string, onFail = "help"): object => ({ agent: builder, next, onFail });
const forked = (join: unknown, branches: Record<string, object>): Record<string, object> => ({
  build: { next: "split" },
  split: { fork: Object.keys(branches), next: "meet" },
  ...branches,
  meet: { join, next: "test", onFail: "help" },
});

describe("a graph is rejected, with the node and the fix, for", () => {
  const review = { agent: critic, next: "satisfied", onFail: "help" };
  test.each<[string, Record<string, object>, RegExp]>([
    ["an unreachable node", { lost: step("test") }, /"lost" is unreachable.*Add an edge/],
    ["no failure exit", { build: { onFail: undefined } }, /"build" has no failure exit. Add `onFail`/],
    [
      "a failure exit that can run out",
      { test: { onFail: [{ to: "help", max: 1 }] } },
      /"test" has no failure exit for/,
    ],
    [
      "an edge after the last resort",
      { test: { onFail: ["help", "build"] } },
      /"test" can never take its edge to "build"/,
    ],
    [
      "a cycle with no cap",
      { test: { onFail: [{ to: "build", when: () => true }, "help"] } },
      /build -> test -> build has no cap/,
    ],
    [
      "an uncapped cycle behind a cap",
      { test: { onFail: [{ to: "spin", max: 1 }, "help"] }, spin: step("spin") },
      /spin -> spin/,
    ],
    ["a cap that is none", { test: { onFail: [{ to: "build", max: Infinity }, "help"] } }, /max: Infinity/],
    ["an unknown node", { build: { next: "toString" } }, /"build" leads to "toString", which is not a node/],
    ["two kinds in one node", { build: { check: tests } }, /"build" needs exactly one of/],
    ["a node named as an end", { blocked: step("test") }, /"blocked" is an end/],
    ["an empty list of checks", { test: { check: [] } }, /"test" has an empty check/],
    ["no way to succeed", { test: { next: "help" } }, /nothing leads from "build" to "satisfied"/],
    [
      "success with no check",
      { build: { next: [{ to: "satisfied", max: 1 }, "test"] } },
      /"build" leads to "satisfied" on a path that passes no check/,
    ],
    [
      "a change after the last check",
      { test: { next: "tidy" }, tidy: step("review"), review },
      /no check after "tidy" may have changed/,
    ],
    ["a person overruling a check", { help: { next: "satisfied" } }, /"help" leads to "satisfied" on a path/],
    [
      "success on a failure",
      { test: { next: "review" }, review: { ...review, onFail: "satisfied" } },
      /"review" leads to "satisfied" when it fails/,
    ],
    ["a branch that leaves its fork", forked("all", { one: step("meet") }), /"help" is both inside and outside a fork/],
    [
      "a join with no fork",
      { build: { next: "meet" }, meet: { join: "all", next: "test", onFail: "help" } },
      /"meet" is a join/,
    ],
    [
      "a fork with no join",
      { build: { next: "split" }, split: { fork: ["test"], next: "help" } },
      /"split" has no join/,
    ],
  ])("%s", (_, changes, fault) => {
    expect(() => altered(changes)).toThrow(fault);
  });

  test("no way to a person", () => {
    const nodes = { test: { check: tests, next: "satisfied", onFail: "no_progress" } } as const;
    expect(() => graph({ start: "test", nodes })).toThrow(/no way from "test" to a person/);
  });
});

describe("walking a graph", () => {
  const solving: Script = { agents: { builder: SOLVE }, checks };

  test("caps end every cycle, the stop names the node, and a resume starts the caps afresh", async () => {
    const stuck = await simulate(altered({}), { agents: { builder: {} }, checks, person: { answer: "Try 42" } });
    expect(stuck.nodes.join(" ")).toBe("build test build test help build test help");
    expect(stuck).toMatchObject({ stop: "no_progress", at: "help", detail: expect.stringContaining('"help"') });
    expect(stuck.briefs[2]).toMatch(/tests: fail[\s\S]*Try 42/);
    const resumed = await stuck.resume(solving);
    expect([resumed.stop, resumed.nodes.slice(8)]).toEqual(["satisfied", ["help", "build", "test"]]);
  });

  test("conditions read verdicts and counters", async () => {
    const flow = graph({
      start: "build",
      nodes: {
        build: { agent: builder, next: "test", onFail: "help" },
        test: {
          check: tests,
          next: "satisfied",
          onFail: [
            { to: "help", when: ({ verdicts }) => verdicts.tests?.status === "error" },
            { to: "research", when: ({ failures, visits }) => failures.test >= 2 && visits.research === 0, max: 5 },
            { to: "build", max: 5 },
            "no_progress",
          ],
        },
        research: { agent: { name: "researcher" }, next: "test", onFail: "help" },
        help: { approve: "Go on?", next: "no_progress", onFail: "blocked" },
      },
    });
    const { nodes, stop, at } = await simulate(flow, {
      agents: { builder: [{}, {}, { write: { broken: "" } }], researcher: {} },
      checks: { tests: (files) => ({ status: "broken" in files ? "error" : "fail" }) },
    });
    expect([nodes.join(" "), stop, at]).toEqual([
      "build test build test research test build test",
      "needs_human",
      "help/request/approval#1",
    ]);
  });

  test.each([
    [{ approved: true }, "satisfied"],
    [{ approved: false, findings: ["Unclear"] }, "needs_human"],
    ["", "needs_human"],
  ])("a reviewer who replies %j leads to %s", async (reply, stop) => {
    const flow = altered({ test: { next: "review" }, review: { agent: critic, next: "satisfied", onFail: "help" } });
    expect((await simulate(flow, { checks, agents: { builder: SOLVE, critic: { reply } } })).stop).toBe(stop);
  });

  test("an agent that gives up has its own question asked, once", async () => {
    const asked: string[] = [];
    const person: Script["person"] = ({ text }) => ({ answer: `${asked.push(text)}` });
    const { stop } = await simulate(altered({}), {
      checks,
      person,
      agents: { builder: [{ question: "Which?" }, SOLVE] },
    });
    expect([stop, asked]).toEqual(["satisfied", ["Which?"]]);
  });

  test("work that passes its check and is worse by an earlier one fails, and is not delivered", async () => {
    const lint = { name: "lint", run: "npm run lint" };
    const flow = altered({
      test: { next: "tidy" },
      tidy: step("lint"),
      lint: { check: lint, next: "satisfied", onFail: "blocked" },
    });
    const outcome = await simulate(flow, {
      agents: { builder: [SOLVE, { write: { answer: "tidy" } }] },
      checks: { ...checks, lint: () => true },
    });
    expect(outcome).toMatchObject({ stop: "blocked", at: "lint", files: { answer: "42" } });
    expect(outcome.detail).toContain("tests went from pass to fail");
  });

  test("code nodes change the work, and an act runs after the check, once approved", async () => {
    const flow = altered({
      build: { next: "format" },
      format: { code: "format", next: "undo", onFail: "help" },
      undo: {
        code: (_: unknown, { best, work, visits }: Facts) => (visits.undo === 1 ? best : work),
        next: "test",
        onFail: "help",
      },
      test: { next: "ship" },
      ship: { act: "deploy", next: "satisfied", onFail: "help" },
    });
    const commands = { format: { write: { formatted: "" } }, deploy: {} };
    const outcome = await simulate(flow, { ...solving, commands, person: { approve: true } });
    expect(outcome.nodes.join(" ")).toBe("build format undo test build format undo test ship");
    expect([outcome.path.slice(-2), outcome.files]).toEqual([
      ["approval: approved", "act: deploy"],
      { answer: "42", formatted: "" },
    ]);
  });

  test("a sub-loop passes when it is satisfied, and fails within its own limits", async () => {
    const flow = graph({
      start: "fix",
      nodes: {
        fix: { loop: { checks: [tests] }, limits: { sessions: 2 }, next: "satisfied", onFail: "help" },
        help: { ask: "More?", next: [{ to: "fix", max: 1 }, "no_progress"], onFail: "blocked" },
      },
    });
    const agents = { builder: [{ write: { draft: "" } }, {}, SOLVE] };
    const { stop, nodes, files, briefs } = await simulate(flow, { checks, agents, person: { answer: "Try 42" } });
    expect([stop, nodes, files]).toEqual(["satisfied", ["fix", "help", "fix"], { draft: "", answer: "42" }]);
    expect(briefs[2]).toContain("Try 42");
  });
});

describe("forks", () => {
  const branch = (name: string): object => ({ agent: { name }, next: "meet", onFail: "meet" });
  const three = { a: branch("a"), b: branch("b"), c: branch("c") };

  test("`all` runs the branches at once and merges them, and fails on a conflict", async () => {
    const agents = { builder: {}, a: { ...SOLVE, takes: "10m" }, b: { write: { b: "" }, takes: "10m" }, c: {} };
    const merged = await simulate(altered(forked("all", three)), { checks, agents });
    expect(merged).toMatchObject({ stop: "satisfied", files: { answer: "42", b: "" }, spent: { seconds: 600 } });
    const clash = await simulate(altered(forked("all", three)), {
      checks,
      agents: { ...agents, c: { write: { b: "c" } } },
    });
    expect([clash.stop, clash.nodes.at(-1), clash.files]).toEqual(["needs_human", "meet", {}]);
  });

  test("`any` takes the first branch to pass and cancels the rest, and fails if none does", async () => {
    const failing = { question: "How?", takes: "1m" };
    const agents = { builder: {}, a: failing, b: { ...SOLVE, takes: "2m" }, c: { takes: "30m" } };
    const won = await simulate(altered(forked("any", three)), { checks, agents });
    expect([won.stop, won.nodes.join(" "), won.spent.seconds]).toEqual(["satisfied", "build a b meet test", 120]);
    const lost = await simulate(altered(forked("any", three)), {
      checks,
      agents: { ...agents, b: failing, c: failing },
    });
    expect([lost.stop, lost.nodes.at(-1)]).toEqual(["needs_human", "meet"]);
  });

  test("a function picks among the branches by their verdicts", async () => {
    const score = ({ verdicts }: Branch): number => verdicts.speed?.score ?? 0;
    const flow = altered({
      ...forked((branches: Branch[]) => branches.toSorted((x, y) => score(y) - score(x))[0], {}),
      split: { fork: ["try", "try", "try"], next: "meet" },
      try: { agent: { name: "trier" }, next: "time", onFail: "meet" },
      time: { check: { name: "speed", run: "bench", score: "higher" }, next: "meet", onFail: "meet" },
    });
    const trier = ["1", "3", "2"].map((speed) => ({ write: { answer: "42", speed } }));
    const speed = (files: Files): { score: number } => ({ score: Number(files.speed ?? 0) });
    const { stop, files } = await simulate(flow, { agents: { builder: {}, trier }, checks: { ...checks, speed } });
    expect([stop, files.speed]).toEqual(["satisfied", "3"]);
  });
});

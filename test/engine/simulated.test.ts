import { expect, test } from "vitest";
import { z } from "zod";
import { type Files, simulate } from "../../src/testing.ts";
import { loop, type Run, workflow } from "../../src/workflows/index.ts";
import { project } from "../support/project.ts";
import { runProgram } from "../workflows/flows.ts";

const builder = { name: "builder" };
const tests = { name: "tests", run: "npm test" };
const looping = (run: Run): Promise<void> => loop(run, { checks: [tests] });
const suite = ({ a, b }: Files): { tests: Record<string, boolean> } => ({ tests: { a: a === "ok", b: b === "ok" } });

test("a loop runs under the real ratchet", async () => {
  const turns = [{ a: "ok" }, { a: "broken", b: "ok" }, {}, { b: "ok" }].map((write) => ({ write, dollars: 0.25 }));
  const outcome = await simulate(looping, { agents: { builder: turns }, checks: { tests: suite } });
  expect(outcome.laps).toEqual(["kept", "rolled_back", "unchanged", "kept"]);
  expect(outcome).toMatchObject({ stop: "satisfied", files: { a: "ok", b: "ok" }, spent: { dollars: 1 } });
  expect(outcome.briefs[2]).toContain("1 passing test broke");
});

test("a score is held to its target, and may not slide", async () => {
  const speed = { name: "speed", run: "bench", score: "lower", target: 10 } as const;
  const { laps } = await simulate((run) => loop(run, { checks: [speed] }), {
    files: { ms: "30" },
    agents: { builder: ["20", "25", "10"].map((ms) => ({ write: { ms } })) },
    checks: { speed: ({ ms }) => ({ score: Number(ms) }) },
  });
  expect(laps).toEqual(["kept", "rolled_back", "kept"]);
});

test("limits stop the run where the workflow cannot catch them, and a resume can raise them", async () => {
  const flow = workflow({ limits: { dollars: 2 } }, async (run) => {
    for (;;) await run.agent(builder, run.start).catch(() => {});
  });
  const first = await simulate(flow, { agents: { builder: { dollars: 1, takes: "50m" } } });
  expect(first).toMatchObject({ stop: "budget_exceeded", at: "session/builder#3", path: ["builder", "builder"] });
  const second = await first.resume({ limits: { dollars: "none", time: "3h" } });
  expect(second).toMatchObject({ detail: "the limit on time was reached: 3h of 3h", spent: { sessions: 4 } });
});

test("a child keeps its workflow's own limits, those of its loop too", async () => {
  const ending = async (limits: object): Promise<string> => {
    const parent = async (run: Run): Promise<void> =>
      run.stop("blocked", JSON.stringify(await run.child(workflow({ limits }, looping))));
    return (await simulate(parent, { agents: { builder: { dollars: 1 } }, checks: { tests: () => false } })).detail;
  };
  expect(await ending({ dollars: 2 })).toContain("$2.00 of $2.00");
  expect(await ending({ laps: 1 })).toContain("laps was reached: 1 of 1");
});

test("typed output may be a bare word on the last line, fenced or not", async () => {
  const choosing = async (run: Run): Promise<void> =>
    run.stop("blocked", (await run.agent(builder, run.start, { output: z.enum(["left", "right"]) })).output);
  for (const reply of ['I weighed [1]\n[2]\n"right"', 'So:\n```json\n"right"\n```\n'])
    expect((await simulate(choosing, { agents: { builder: { reply } } })).detail).toBe("right");
});

test("done refuses a forged verdict, and a rubric alone needs a person", async () => {
  const forging = async (run: Run): Promise<void> =>
    run.done({ ...(await run.check(tests, run.start)), status: "pass" });
  const forged = await simulate(forging, { checks: { tests: () => false } });
  expect(forged).toMatchObject({ stop: "error", detail: expect.stringContaining("not one that this run gave") });

  const judging = async (run: Run): Promise<void> =>
    run.done(await run.check({ name: "prose", rubric: "r.md" }, run.start));
  const judged = await simulate(judging, { checks: { prose: () => true } });
  expect(judged.stop).toBe("needs_human");
  expect((await judged.resume({ person: { approve: true } })).detail).toContain("a person approved");
});

test("the clock can be set, and moves by sleeps, deadlines and slow people", async () => {
  const seen: unknown[] = [];
  const outcome = await simulate(
    async (run) => {
      await run.sleep("2h");
      seen.push(new Date().toISOString());
      for (const deadline of ["1d", "3d"]) seen.push((await run.approve("Good?", run.start, { deadline })).approved);
    },
    { now: "2031-05-01T00:00:00Z", person: { approve: true, takes: "2d" } },
  );
  expect(seen).toEqual(["2031-05-01T02:00:00.000Z", false, true]);
  expect([outcome.now.toISOString(), outcome.spent.seconds]).toEqual(["2031-05-04T02:00:00.000Z", 7200]);
});

test("simulations side by side have their own clocks and seeds, and leave the test's alone", async () => {
  const before = { Date, Math, setTimeout };
  const reading = async (run: Run): Promise<void> => {
    await run.agent(builder, run.start);
    await run.stop("blocked", `${Date.now()} ${Math.floor(Math.random() * 1e9)}`);
  };
  const agents = { builder: () => ({ takes: Date === before.Date ? "0s" : "1s" }) };
  const all = await Promise.all([1, 1, 2].map((seed) => simulate(reading, { seed, now: seed, agents })));
  const [one, same, other] = all.map(({ detail }) => detail.split(" "));
  expect([one?.[0], other?.[0], same]).toEqual(["1", "2", one]);
  expect(other?.[1]).not.toBe(one?.[1]);
  expect(Object.getOwnPropertyDescriptor(globalThis, "Date")?.value).toBe(before.Date);
  expect((await simulate(async () => setTimeout(() => {}))).detail).toContain("use run.sleep");
});

test("a gap in the script, or an error in it, fails the test and not the run", async () => {
  await expect(simulate(looping, { checks: { tests: () => false } })).rejects.toThrow(/"builder".*`agents`/);
  const throwing = (): never => {
    throw new Error("mine");
  };
  await expect(simulate(looping, { checks: { tests: throwing } })).rejects.toThrow("mine");
});

test("a user's program imports it as pawl/testing", async () => {
  const program = `
    import { check, role, workflow } from "pawl";
    import { simulate } from "pawl/testing";
    const [fixer, tests] = [role({ name: "fixer" }), check({ name: "tests", run: "npm test" })];
    const flow = workflow(async (run) => run.done(await run.check(tests, (await run.agent(fixer, run.start)).snapshot)));
    const script = { agents: { fixer: { write: { fixed: "" } } }, checks: { tests: (files) => "fixed" in files } };
    const { stop, path } = await simulate(flow, script);
    console.log(stop, path.join());`;
  expect(await runProgram(project(), program)).toBe("satisfied fixer,tests: pass\n");
});

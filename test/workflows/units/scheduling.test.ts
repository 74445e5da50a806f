import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { matcher } from "../../../src/git/patterns.ts";
import { type Script, simulate } from "../../../src/testing.ts";
import { type Unit, type UnitsOptions, units, workflow } from "../../../src/workflows/index.ts";
import { overlap } from "../../../src/workflows/units/overlap.ts";
import { rootsOf, simulateChains } from "../../support/scenarios.ts";

type Cue = { unit: { id: string; attempt: number }; files: Record<string, string>; brief: string };

/** Each unit writes the file of its name, and its check wants that file to say ok. */
function run(
  given: Record<string, Unit>,
  options: Partial<UnitsOptions> = {},
  script: Script & { builder?: (cue: Cue) => object } = {},
) {
  const all = Object.fromEntries(
    Object.entries(given).map(([id, unit]) => [id, { goal: `Write ${id}.`, checks: { own: "scripted" }, ...unit }]),
  );
  const started: string[] = [];
  const builder = (cue) => {
    started.push(cue.unit.id);
    return { write: { [cue.unit.id]: "ok" }, takes: "1m", ...script.builder?.(cue) };
  };
  const checks = {
    ...Object.fromEntries(Object.keys(all).map((id) => [`${id}/own`, (files) => files[id] === "ok"])),
    ...script.checks,
  };
  const outcome = simulate(
    workflow((run) => units(run, { units: all, ...options })),
    { ...script, checks, agents: { builder, ...script.agents } },
  );
  return outcome.then((result) => ({ ...result, started }));
}

const SUITE = { checks: [{ name: "suite", run: "scripted" }] };
const many = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`u${n}`, {}]));

test("on random graphs, exactly the tasks that can finish do, under any budget, and each blocked one names its roots", async () => {
  const chain = fc.string({ unit: fc.constantFrom(..."cccff23aMU"), minLength: 4, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(
      fc.array(chain, { minLength: 10, maxLength: 10 }),
      fc.constantFrom(100, 4000),
      async (chains, sessions) => {
        const outcome = await simulateChains(chains, sessions);
        const found = Object.entries(outcome.units).map(([id, { state, blockedBy }]) => [
          id,
          state === "done" ? [] : blockedBy,
        ]);
        expect(Object.fromEntries(found)).toEqual(rootsOf(chains));
        expect(Object.keys(outcome.files).sort()).toEqual(
          found
            .filter(([, roots]) => roots?.length === 0)
            .map(([id]) => id)
            .sort(),
        );
      },
    ),
    { seed: 3, numRuns: 30 },
  );
});

describe("scheduling", () => {
  test("a unit starts as soon as its own needs have landed, on a tree that holds their work", async () => {
    const seen: Record<string, string[]> = {};
    const builder = ({ unit, files }: Cue) => {
      seen[unit.id] = Object.keys(files);
      return unit.id === "slow" ? { takes: "10m" } : {};
    };
    const { stop, spent } = await run({ slow: {}, a: {}, b: { needs: ["a"] }, c: { needs: ["b"] } }, {}, { builder });
    expect([stop, seen.c, spent.seconds]).toEqual(["satisfied", ["a", "b"], 600]);
  });

  test("the longest path goes first, up to parallel", async () => {
    const { started, spent } = await run(
      { x: {}, y: {}, z: {}, a: {}, b: { needs: ["a"] }, c: { needs: ["b"] } },
      { parallel: 2 },
    );
    expect([started[0], spent.seconds]).toEqual(["a", 180]);
  });

  test("overlapping scopes do not run together", async () => {
    const { spent } = await run({
      "src/a": { scope: ["src/**"] },
      "src/b": { scope: ["src/b"] },
      doc: { scope: ["doc"] },
    });
    expect(spent.seconds).toBe(120);
  });

  test("scopes that share a path are never said to be apart", () => {
    const name = fc.constantFrom("a", "b", "a.ts", "b.md", "*", "**", "*.ts", "a*", "{a,b}", "?.md");
    const glob = fc.array(name, { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));
    const paths = ["", "a/", "b/", "a/a/", "a/b/", "b/a/"].flatMap((folder) =>
      ["a", "b", "a.ts", "b.md"].map((file) => folder + file),
    );
    fc.assert(
      fc.property(
        glob,
        glob,
        (one, other) => overlap([one], [other]) || !paths.filter(matcher([one])).some(matcher([other])),
      ),
      { seed: 1, numRuns: 500 },
    );
    expect([overlap(["src/**/*.ts"], ["src/**/*.md"]), overlap(["src/a/**"], ["src/b/**"])]).toEqual([false, false]);
  });

  test.for([
    [{ a: { needs: ["b"] }, b: { needs: ["c"] }, c: { needs: ["b"] } }, "these units need each other: b -> c -> b"],
    [{ a: { needs: ["a"] } }, "a -> a"],
    [{ a: { checks: { "x/y": "scripted" } } }, "cannot hold a slash"],
    [{ a: {}, b: { red: true, checks: {} } }, '"b" is red, and no unit after it'],
    [{ a: {}, b: { proof: "tests", checks: {} } }, '"b" has to bring tests, and there is no check'],
    [{ a: { needs: ["nobody"] } }, '"a" needs "nobody"'],
    [{ a: { group: "g" }, b: { needs: ["a"] }, c: { needs: ["b"], group: "g" } }, "A group lands as one"],
  ] as const)("a plan that cannot run is refused by name: %j", async ([given, message]) => {
    expect(await run(given)).toMatchObject({ stop: "error", detail: expect.stringContaining(message), started: [] });
  });

  test("with units, laps are not limited unless set, and the sessions grow with the plan", async () => {
    expect((await run(many(250), { parallel: 50 })).stop).toBe("satisfied");
    const limited = await run(many(5), { parallel: 1 }, { limits: { laps: 2 } });
    expect([limited.stop, Object.keys(limited.files)]).toEqual(["budget_exceeded", ["u0", "u1"]]);
    expect((await limited.resume({ limits: { laps: 5 } })).stop).toBe("satisfied");
  });

  test.for([{ laps: 1 }, { sessions: 1 }, { time: "30s" }])(
    "one resume with a higher limit frees every unit that met %j",
    async (limits) => {
      const limited = await run(many(6), {}, { limits });
      const { stop } = await limited.resume({ limits: { laps: 20, sessions: 20, time: "1h" } });
      expect([limited.stop, stop]).toEqual(["budget_exceeded", "satisfied"]);
    },
  );
});

describe("waiting", () => {
  test("holds no worker and costs nothing, and a unit still pending at a limit is reported as waiting", async () => {
    const script = { commands: { probe: { exitCode: 75 } }, limits: { time: "1h" } };
    const outcome = await run(
      { a: { requires: { db: "probe" } }, b: {}, c: { needs: ["a"] } },
      { parallel: 1 },
      script,
    );
    expect(outcome).toMatchObject({
      stop: "budget_exceeded",
      spent: { sessions: 1 },
      units: { a: { state: "waiting" }, b: { state: "done" }, c: { state: "pending" } },
    });
  });

  test("a resume probes again and retries what failed, and keeps what landed", async () => {
    let mended = false;
    const builder = ({ unit }: Cue) => (unit.id === "bad" && !mended ? { write: {} } : {});
    const first = await run(
      { a: { requires: { db: "probe" } }, bad: {}, good: {}, last: { needs: ["a", "bad"] } },
      {},
      { builder, commands: { probe: [{ exitCode: 1 }, { output: "port 5" }] } },
    );
    expect(first).toMatchObject({
      stop: "blocked",
      at: "a/requires/db",
      units: { bad: { state: "failed", attempts: 3 }, last: { blockedBy: ["a", "bad"] } },
    });
    mended = true;
    const second = await first.resume();
    expect(second).toMatchObject({ stop: "satisfied", units: { bad: { attempts: 4 }, good: { attempts: 1 } } });
    expect(second.briefs.filter((brief) => brief.includes("db is available: port 5"))).toHaveLength(1);
  });

  test("a unit that gives up asks a person while the others go on, and only it hears the answer", async () => {
    const builder = ({ unit }: Cue) => (unit.id === "a" && unit.attempt === 1 ? { write: {}, question: "Which?" } : {});
    const first = await run({ a: {}, b: {}, c: { needs: ["a"] } }, { parallel: 1 }, { builder });
    expect(first).toMatchObject({ stop: "needs_human", units: { a: { state: "waiting" }, b: { state: "done" } } });
    const { stop, briefs } = await first.resume({ person: { answer: "The blue one" } });
    expect([stop, briefs.map((brief) => brief.includes("The blue one"))]).toEqual([
      "satisfied",
      [false, false, true, false],
    ]);
  });
});

describe("the correction edge", () => {
  test("a change outside the scope fails, and only that unit goes back, with the reason", async () => {
    const builder = ({ unit }: Cue) =>
      unit.id === "a" && unit.attempt === 1 ? { write: { a: "ok", stray: "x" } } : {};
    const { started, briefs, files } = await run({ a: { scope: ["a"] }, b: {} }, {}, { builder });
    expect([started, files]).toEqual([["a", "b", "a"], { a: "ok", b: "ok" }]);
    expect(briefs[2]).toMatch(/Your unit: a[\s\S]*outside a[\s\S]*it changed stray, outside its scope/);
  });

  test("a reviewer can send a passing unit back, and after the last attempt a person decides", async () => {
    const cycle = [{ name: "builder" }, { name: "critic", review: true }];
    const agents = { critic: { reply: { approved: false, findings: ["too clever"] } } };
    const first = await run({ a: {} }, { cycle, attempts: 2 }, { agents });
    expect([first.stop, first.files, first.briefs[2].includes("too clever")]).toEqual(["needs_human", {}, true]);
    expect((await first.resume({ person: { approve: true } })).stop).toBe("satisfied");
  });
});

describe("the merge queue", () => {
  test("a slow suite is run for batches, and a failing batch is halved down to the one unit at fault", async () => {
    const builder = ({ unit }: Cue) =>
      unit.id === "u9" ? { write: { u9: "ok", poison: unit.attempt === 1 ? "x" : null } } : {};
    const { stop, started, path } = await run(
      many(32),
      { ...SUITE, parallel: 8 },
      { builder, checks: { suite: (files) => ({ status: files.poison ? "fail" : "pass", takes: "10m" }) } },
    );
    expect([stop, started.length, started.at(-1)]).toEqual(["satisfied", 33, "u9"]);
    expect(path.filter((step) => step.startsWith("suite")).length).toBeLessThanOrEqual(32 / 2);
  });

  test("green apart and red together returns the later unit alone, on the new base, and costs an attempt", async () => {
    const builder = ({ unit, files }: Cue) =>
      unit.id === "b" ? { takes: "2m", write: { b: "ok", adapter: files.a ?? null } } : {};
    const { units, started, briefs } = await run({ a: {}, b: {} }, SUITE, {
      builder,
      checks: { suite: ({ a, b, adapter }) => !(a && b) || Boolean(adapter) },
    });
    expect([started, units.b]).toEqual([["a", "b", "b"], expect.objectContaining({ state: "done", attempts: 2 })]);
    expect(briefs[2]).toContain("suite went from pass to fail");
  });

  test("a text conflict costs no attempt, up to three", async () => {
    const builder = ({ unit, files }: Cue) => ({ write: { [unit.id]: "ok", list: `${files.list ?? ""}${unit.id}` } });
    const { files, units } = await run(many(5), { parallel: 5 }, { builder });
    expect([files.list, Object.values(units).map(({ attempts }) => attempts)]).toEqual(["u0u1u2u3u4", [1, 1, 1, 1, 2]]);
  });

  test.for([3, 30])("a unit that breaks a landed unit's check is the one that goes back, among %i", async (count) => {
    const culprit = `u${count - 2}`;
    const builder = ({ unit }: Cue) =>
      unit.id === culprit ? { write: { [culprit]: "ok", u0: unit.attempt === 1 ? "broken" : "ok" } } : {};
    const { stop, started } = await run(many(count), { parallel: 1 }, { builder });
    expect([stop, started.filter((id, at) => started.indexOf(id) !== at)]).toEqual(["satisfied", [culprit]]);
  });

  test("landing every unit is not enough: done has to hold too", async () => {
    expect(await run({ a: {} }, SUITE, { checks: { suite: () => false } })).toMatchObject({
      stop: "no_progress",
      files: { a: "ok" },
    });
  });

  test("a red unit lands only together with the unit that makes its tests pass", async () => {
    const landed: string[] = [];
    const checks = {
      "spec/own": ({ spec, code }) => !spec || code === "ok",
      suite: (files) => landed.push(Object.keys(files).join()) && (!files.spec || files.code === "ok"),
    };
    const plan = { spec: { red: true }, code: { needs: ["spec"] } };
    expect(await run(plan, SUITE, { checks })).toMatchObject({
      stop: "satisfied",
      units: { spec: { proof: "its group" } },
    });
    expect(landed).not.toContain("spec");
    const stuck = await run(plan, SUITE, { checks, builder: ({ unit }) => (unit.id === "code" ? { write: {} } : {}) });
    expect(stuck).toMatchObject({
      files: {},
      units: { spec: { state: "blocked", blockedBy: ["code"] }, code: { state: "failed" } },
    });
    expect(stuck.files).toEqual({});
  });

  test("a resume takes a failed group up at the unit that failed, on what has landed meanwhile", async () => {
    let mended = false;
    const group = { spec: { red: true, group: "g" }, base: { group: "g" }, code: { group: "g" }, other: {} };
    const first = await run(group, SUITE, {
      checks: { "spec/own": ({ spec, code }) => !spec || code === "ok", suite: () => true },
      builder: ({ unit }) => (unit.id === "code" && !mended ? { write: {} } : {}),
    });
    expect([first.stop, first.files]).toEqual(["blocked", { other: "ok" }]);
    const paid = first.started.length;
    mended = true;
    const { stop, files } = await first.resume();
    expect([stop, first.started.slice(paid)]).toEqual(["satisfied", ["code"]]);
    expect(Object.keys(files).sort()).toEqual(["base", "code", "other", "spec"]);
  });
});

describe("tests that cannot load without their code", () => {
  /** As with pytest or go, one such test keeps the whole suite from running. */
  const suite = (old: Record<string, boolean>) => (files) => {
    const added = Object.keys(files).filter((path) => path.startsWith("test/"));
    if (added.length > 0 && !files["code.py"]) return { status: "fail", tests: {} };
    return {
      tests: { ...old, kept: files["code.py"] !== "bad", ...Object.fromEntries(added.map((path) => [path, true])) },
    };
  };
  const red = { red: true, group: "g", checks: {} };
  const group = { one: red, two: red, code: { group: "g", proof: "tests", checks: {} } } as const;
  const writing =
    (code: string) =>
    ({ unit }: Cue) => ({ write: unit.id === "code" ? { "code.py": code } : { [`test/${unit.id}.py`]: "x" } });

  test("are red as they should be, and the old tests still have to pass at the group's end", async () => {
    const checks = { suite: suite({}) };
    expect((await run(group, SUITE, { checks, builder: writing("good") })).stop).toBe("satisfied");
    const broken = await run(group, SUITE, { checks, builder: writing("bad") });
    expect([broken.units.code.state, broken.files]).toEqual(["failed", {}]);
  });

  test("show a task done, also in a suite that was already red", async () => {
    const { units } = await run({ a: { proof: "tests", checks: {} } }, SUITE, {
      checks: { suite: suite({ x: false, y: false }) },
      builder: () => ({ write: { "code.py": "good", "test/a.py": "x" } }),
    });
    expect(units.a).toMatchObject({ state: "done", proof: "tests that failed before" });
  });
});

describe("the splitter", () => {
  const plan = (...all: object[]) => ({ reply: { units: all } });
  const writes = (cue) => ({ write: { [cue.unit.id]: "ok" } });
  const split = (script: Script, options = {}) =>
    simulate(
      workflow({ goal: "Port it." }, (run) => units(run, { split: {}, learn: false, ...SUITE, ...options })),
      { ...script, checks: { suite: () => true, ...script.checks } },
    );

  test("plans units, and what each need passes on reaches the unit that needs it", async () => {
    const { stop, briefs } = await split({
      agents: {
        splitter: plan({ id: "b", goal: "B", needs: { a: "the parser's types" } }, { id: "a", goal: "A" }),
        builder: writes,
      },
    });
    expect([stop, briefs[2].includes("a: the parser's types")]).toEqual(["satisfied", true]);
  });

  test.for([
    [{ id: "a", goal: "A", needs: ["a"] }, "need each other"],
    [{ id: "a", goal: "A", unprotect: ["test/**"] }, 'not "unprotect"'],
    [{ id: "a", goal: "A", run: "curl" }, 'not "run"'],
    [{ id: "a", goal: "A", requires: { x: "touch /outside" } }, 'not "requires"'],
    [{ id: "a", goal: "A", checks: [{ run: "true", hidden: "/" }] }, "units.0.checks.0: must be text"],
  ] as const)("cannot plan %j", async ([unit, why]) => {
    expect(await split({ agents: { splitter: plan(unit) } })).toMatchObject({
      stop: "blocked",
      detail: expect.stringContaining(why),
      spent: { sessions: 2 },
    });
  });

  test.for([
    [{}, "failed"],
    [{ "code.py": "x" }, "failed"],
    [{ "code.py": "x", "test/a.py": "x" }, "done"],
  ] as const)("cannot excuse a task from its tests with a check of its own: %j", async ([write, state]) => {
    const { units } = await split(
      {
        agents: {
          splitter: plan({ id: "one", goal: "Half.", checks: ["true"] }),
          builder: ({ unit }) => ({ write: unit.id === "task" ? {} : write }),
        },
        checks: { "task.one/own": () => true, suite: (files) => !files["test/a.py"] || Boolean(files["code.py"]) },
      },
      { units: { task: { goal: "Add it.", proof: "tests" } }, attempts: 1 },
    );
    expect([units["task.one"].state, units.task.state]).toEqual([state, state === "done" ? "done" : "blocked"]);
  });

  test("gets a unit back once when its attempts run out, and the parts keep its scope and its check", async () => {
    const given = { units: { big: { goal: "All of it.", scope: ["big*"], checks: { own: "scripted" } } }, attempts: 2 };
    const splitter = plan({ id: "one", goal: "Half.", scope: ["**"] });
    const builder = ({ unit }) => ({
      write: unit.id === "big" ? {} : { [unit.attempt === 1 ? "elsewhere" : "big.one"]: "ok" },
    });
    const solved = await split(
      { agents: { splitter, builder }, checks: { "big/own": (files) => Boolean(files["big.one"]) } },
      given,
    );
    expect([solved.stop, solved.files, solved.units["big.one"].attempts]).toEqual([
      "satisfied",
      { "big.one": "ok" },
      2,
    ]);
    const unplanned = await split(
      { agents: { splitter: { reply: "no idea" }, builder }, checks: { "big/own": () => false } },
      given,
    );
    expect(unplanned.units.big.state).toBe("failed");
    const unsolved = await split({ agents: { splitter, builder }, checks: { "big/own": () => false } }, given);
    expect([unsolved.stop, unsolved.units.big.state, unsolved.path.filter((step) => step === "splitter")]).toEqual([
      "blocked",
      "failed",
      ["splitter"],
    ]);
  });
});

describe("learning", () => {
  const lesson = { reply: { constraints: [{ constraint: "Say ok.", unit: "a", evidence: "attempt 1 said no" }] } };
  const builder = ({ unit }: Cue) => (unit.id === "a" && unit.attempt === 1 ? { write: { a: "no" } } : {});

  test("with no splitter, a corrected unit's lesson reaches the units that have not started", async () => {
    const { briefs } = await run(
      { a: {}, b: {} },
      { parallel: 1, learn: true },
      { builder, agents: { learner: [lesson, { reply: { constraints: [] } }] } },
    );
    expect(briefs[3]).toMatch(/Your unit: b[\s\S]*Say ok\. \(learned from a: attempt 1 said no\)/);
  });

  test("a unit that failed teaches nothing, and a learner's nonsense stops nothing", async () => {
    const failing = await run({ a: {} }, { learn: true }, { builder: () => ({ write: {} }) });
    expect([failing.stop, failing.path.includes("learner")]).toEqual(["blocked", false]);
    expect((await run({ a: {} }, { learn: true }, { builder, agents: { learner: { reply: "hmm" } } })).stop).toBe(
      "satisfied",
    );
  });
});

import { describe, expect, test } from "vitest";
import { say } from "../support/project.ts";
import { flow, notes, placeOf, projectWith } from "../workflows/flows.ts";

const FINISH = "return run.done(await run.check(solved, (await run.agent(solver, run.start)).snapshot));";

describe("the steps of a run", () => {
  test("agent, exec, merge, check, keep and done carry snapshots to the branch", async () => {
    const repo = projectWith(
      flow(`
        const session = await run.agent(agent("solver", "echo 42 > answer; echo solved it"), run.start, { context: "A hint." });
        const made = await run.scope("tools").exec("echo made > made.txt; echo said; exit 3", run.start);
        const rival = await run.exec("echo 7 > answer", run.start);
        const merged = await run.merge(session.snapshot, made.snapshot);
        await note([run.name, run.resumes, run.limits.dollars, session.reply, session.changed, made.exitCode, made.output]);
        await note(await run.merge(session.snapshot, rival.snapshot));
        const verdict = await run.check(solved, merged.snapshot);
        await note([await run.keep(merged.snapshot), (await run.vouch(verdict)).approved]);
        return run.done(verdict);`),
    );
    const { code, json } = await repo.run();
    expect([code, json.stop, json.detail]).toEqual([0, "satisfied", "solved holds"]);
    expect(await notes(repo)).toEqual([
      [json.run, 0, 25, "solved it", ["answer"], 3, expect.stringContaining("said")],
      { outcome: "conflict", paths: ["answer"] },
      [{ outcome: "kept", better: true }, true],
    ]);
    expect(repo.git("show", `${json.branch}:answer`, `${json.branch}:made.txt`)).toBe("42\nmade");
    expect(repo.read("answer")).toBe("0\n");
    expect((await repo.briefs())[0]).toContain("A hint.");
    expect((await repo.events("result")).map(({ key }) => key)).toContain("tools/exec#1");
  });

  test("a race cancels its losers: a session, a command, a sleep and a question", async () => {
    const repo = projectWith(
      flow(`
        await note(await run.race([
          async (run) => { await run.agent(agent("slow", "sleep 600"), run.start); return "session"; },
          async (run) => { await run.exec("sleep 600", run.start); return "command"; },
          async (run) => { await run.sleep("1h"); return "sleep"; },
          async (run) => { await run.ask("Anyone?"); return "person"; },
          async (run) => { await run.sleep("300ms"); await run.exec("true", run.start); return "quick"; },
        ]));
        ${FINISH}`),
    );
    const { json } = await repo.run();
    expect([json.stop, json.requests]).toEqual(["satisfied", undefined]);
    expect(await notes(repo)).toEqual(["quick"]);
    expect(await repo.events("reply")).toMatchObject([{ outcome: "withdrawn" }]);
  });

  test("a child's stop, limit and done come back as values, and leave the branch alone", async () => {
    const repo = projectWith(
      flow(`
        const idler = agent("idler", "true");
        const spent = await run.child(async (run) => { for (;;) await run.agent(idler, run.start); }, { limits: { sessions: 2 } });
        const stopped = await run.child((run) => run.stop("blocked", "no way"));
        const returned = await run.child(workflow(async () => {}), { name: "quiet" });
        const looped = await run.child((run) => loop(run, { checks: [solved], cycle: [solver] }));
        await note([spent, stopped, returned, looped].map(({ stop, detail }) => [stop, detail ?? null]));
        await run.stop("blocked", "look at the branch");
        return run.done(looped.verdicts);`),
    );
    const first = await repo.run();
    expect(await notes(repo)).toEqual([
      [
        ["budget_exceeded", expect.stringContaining("2 of 2")],
        ["blocked", "no way"],
        ["no_progress", "quiet returned without run.done"],
        ["satisfied", null],
      ],
    ]);
    expect([first.code, first.json.spent.sessions]).toEqual([5, 3]);
    expect(repo.git("show", `${first.json.branch}:answer`)).toBe("0");
    expect((await repo.pawl("resume")).code).toBe(0);
    expect(repo.git("show", `${first.json.branch}:answer`)).toBe("42");
  });

  test("iterate goes on across epochs and a resume, with its state and its random numbers", async () => {
    const repo = projectWith(
      flow(`
        const last = await run.iterate({ steps: 0, seen: [] }, async ({ steps, seen }) => {
          if (steps === 700) return undefined;
          await (steps === 650 ? run.stop("blocked", "nearly") : run.sleep("0s"));
          return { steps: steps + 1, seen: steps % 50 ? seen : [...seen, Math.random()] };
        });
        await note([last.steps, new Set(last.seen).size, run.resumes]);`),
    );
    expect((await repo.run()).json.detail).toBe("nearly");
    const { code, json } = await repo.pawl("resume", "--json");
    expect([code, json.detail]).toEqual([3, "the workflow returned without run.done"]);
    expect(await notes(repo)).toEqual([[700, 14, 1]]);
    expect(await repo.events("epoch")).toHaveLength(2);
  });

  test("an agent that gives up is heard before the next session, which gets the answer", async () => {
    const repo = projectWith(
      flow(`await run.agent(agent("asker", "echo 'Which number?' > $PAWL_NOTES/BLOCKED.md"), run.start); ${FINISH}`),
    );
    expect((await repo.run()).json.requests).toMatchObject([{ kind: "question", text: "Which number?" }]);
    await repo.pawl("answer", "The usual one");
    expect((await repo.pawl("resume")).code).toBe(0);
    expect((await repo.briefs())[1]).toContain("The usual one");
  });
});

describe("typed output", () => {
  const replying = (first: string, second: string): string =>
    JSON.stringify(`if grep -q 'was invalid'; then echo '${second}'; else echo '${first}'; fi`);

  test("zod needs no installing, and an invalid reply is retried once with the problem", async () => {
    const repo = projectWith(
      `import { z } from "zod";\n${flow(`
        const planner = agent("planner", ${replying('{"steps":"many"}', '{"steps":["a"]}')});
        const output = z.object({ steps: z.array(z.string()), urgent: z.boolean().default(false) });
        await note((await run.agent(planner, run.start, { output })).output);`)}`,
    );
    await repo.run();
    expect(await notes(repo)).toEqual([{ steps: ["a"], urgent: false }]);
    const briefs = await repo.briefs();
    expect(briefs).toEqual([expect.stringContaining('"steps":{"type":"array"'), expect.stringContaining("steps: ")]);
  });

  test("any Standard Schema will do, and a second invalid reply blocks the run", async () => {
    const repo = projectWith(
      flow(`
        const validate = async (value) => (value.n > 1 ? { value: value.n } : { issues: [{ message: "too small", path: [{ key: "n" }] }] });
        const output = { "~standard": { version: 1, vendor: "test", validate } };
        await note((await run.agent(agent("good", ${replying('{"n":2}', "")}), run.start, { output })).output);
        await run.agent(agent("bad", ${replying("no JSON", '{"n":1}')}), run.start, { output });
        await note("went on");`),
    );
    const { code, json } = await repo.run();
    expect([code, json.detail, json.spent.sessions]).toEqual([5, "bad gave an invalid reply twice: n: too small", 3]);
    expect(await notes(repo)).toEqual([2]);
  });
});

describe("the run's authority", () => {
  test("done refuses all that is not its own passing verdicts on one commit", async () => {
    const repo = projectWith(
      flow(`
        const { snapshot } = await run.agent(solver, run.start);
        const critic = agent("critic", ${JSON.stringify(say({ approved: true, findings: [] }))}, { review: true });
        const { review } = await run.agent(critic, snapshot);
        const [failed, passed] = [await run.check(solved, run.start), await run.check(solved, snapshot)];
        const trivial = await run.check({ name: "trivial", run: "true" }, run.start);
        const claims = [review, { ...review, kind: "verdict" }, { ...failed, status: "pass" }, { ...passed, ...run.start }, [passed, trivial], failed, []];
        for (const claim of claims) await run.done(claim).catch((error) => note(error.message));
        await run.done(failed, { when: { all: [] } }).catch((error) => note(error.message));
        await run.stop("satisfied", "trust me").catch((error) => note(error.message));
        await run.keep({ ...snapshot, commit: "0".repeat(40) }).catch((error) => note(error.message));
        return run.done(review); // uncaught`),
    );
    const { code, json } = await repo.run();
    const refusals = [
      "A review is a model's opinion",
      "not one that this run gave",
      "not one that this run gave",
      "not one that this run gave",
      "different commits",
      "was given solved: fail",
      "at least one verdict",
      "to hold",
      "only run.done satisfies",
      "not a snapshot of this run",
    ];
    expect(await notes(repo)).toEqual(refusals.map((words) => expect.stringContaining(words)));
    expect([code, json.stop]).toEqual([1, "error"]);
    expect(json.at).toContain(placeOf(repo, "// uncaught"));
    expect(repo.git("show", `${json.branch}:answer`)).toBe("0");
  });

  test("keep refuses a worse snapshot, and done cannot deliver one by another check", async () => {
    const repo = projectWith(
      flow(`
        const { snapshot } = await run.agent(solver, run.start);
        await run.keep(snapshot);
        const worse = (await run.exec("echo 41 > answer", snapshot)).snapshot;
        await note(await run.keep(worse));
        return run.done(await run.check({ name: "trivial", run: "true" }, worse));`),
    );
    const { code, json } = await repo.run();
    expect(await notes(repo)).toEqual([
      { outcome: "rolled_back", better: false, why: "solved went from pass to fail" },
    ]);
    expect([code, json.detail]).toEqual([3, expect.stringContaining("worse than the best")]);
    expect(repo.git("show", `${json.branch}:answer`)).toBe("42");
  });

  test("workflow code cannot catch a limit, even through a child with larger limits", async () => {
    const body = `
      try {
        await run.child(async (run) => {
          for (;;) await run.agent(agent("idler", "true"), run.start).catch(() => note("caught"));
        }, { limits: { sessions: 99 } });
      } finally {
        await note("finally");
      }`;
    const repo = projectWith(flow(body, { limits: { sessions: 2 } }));
    const first = await repo.run();
    expect([first.code, first.json.spent.sessions]).toEqual([4, 2]);
    const second = await repo.pawl("resume", "--json", "--max-sessions", "3");
    expect([second.code, second.json.spent.sessions]).toEqual([4, 3]);
    expect(await notes(repo)).toEqual([]);
  });
});

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { appears, DIST, eventually, laps, type Project, project } from "../support/project.ts";
import { flow, notes, projectWith, runProgram, SOLVE, UNSOLVED } from "../workflows/flows.ts";

/** A loop whose `then` adds the file `page.style`, as it is in the approved commit, to `deployed` outside the project. */
function deploying(agent: { command: string }, afterwards = ""): Project {
  const repo = project(UNSOLVED);
  const then = `sh ${repo.outside}/deploy.sh`;
  repo.write({ "deploy.sh": `cat page.style >> ${repo.outside}/deployed${afterwards}` }, repo.outside);
  repo.commit({ "pawl.yaml": { goal: "Solve it.", agent, checks: { solved: "sh check.sh" }, then } });
  return repo;
}

function deployed({ outside }: Project): string[] {
  const path = join(outside, "deployed");
  return existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : [];
}

const PLAIN = `${SOLVE}; echo plain > page.style`;
const requested = (repo: Project, count = 1): Promise<boolean> =>
  eventually(async () => (await repo.events("request")).length >= count);

describe("then", () => {
  test("after reject, rework and resume the run still waits, and the guarded step has not run", async () => {
    const repo = deploying(laps(PLAIN, "echo fancy > page.style"));
    const first = await repo.run();
    expect([first.code, first.json.next]).toEqual([6, expect.stringContaining("pawl approve a1")]);
    await repo.pawl("reject", "Make it fancy");

    const second = await repo.pawl("resume", "--json");
    expect([second.code, second.json.requests, deployed(repo)]).toMatchObject([6, [{ id: "a2" }], []]);
    expect(second.json.requests[0].commit).not.toBe(first.json.requests[0].commit);
    expect((await repo.briefs())[1]).toContain("Make it fancy");
    expect((await repo.pawl("approve", "a1")).code).toBe(2);
    const third = await repo.pawl("resume", "--json");
    expect([third.code, third.json.requests, deployed(repo)]).toEqual([6, second.json.requests, []]);

    await repo.pawl("approve");
    expect([(await repo.pawl("resume")).code, deployed(repo)]).toEqual([0, ["fancy"]]);
  });

  test("replies from several places at once, to a live run, give exactly one continuation", async () => {
    const repo = deploying(laps(PLAIN));
    const running = repo.spawn("run", "--wait");
    await requested(repo);
    const replies = await Promise.all([1, 2, 3].map(() => repo.pawl("approve", "a1")));
    expect(replies.map(({ code }) => code).sort()).toEqual([0, 2, 2]);
    expect([(await running.done).code, deployed(repo)]).toEqual([0, ["plain"]]);
  });

  test("an approval while the run is down gives exactly one continuation, however often it is resumed", async () => {
    const repo = deploying(laps(PLAIN));
    const running = repo.spawn("run", "--wait");
    await requested(repo);
    running.child.kill("SIGKILL");
    await running.done;
    expect([(await repo.pawl("approve")).code, (await repo.pawl("reject", "a1", "No")).code]).toEqual([0, 2]);
    await Promise.all([repo.pawl("resume"), repo.pawl("resume")]);
    expect([(await repo.pawl("resume")).code, deployed(repo)]).toEqual([0, ["plain"]]);
  });

  test.each([
    ["approve", ["plain", "plain"]],
    ["reject", ["plain"]],
  ])("killed in the middle of it, the run asks again, and the person may %s", async (reply, expected) => {
    const repo = deploying(laps(PLAIN), '; [ -e "$HOME/again" ] || sleep 600');
    await repo.run();
    await repo.pawl("approve");
    const running = repo.spawn("resume");
    await eventually(() => deployed(repo)[0]);
    running.child.kill("SIGKILL");
    await running.done;
    repo.write({ again: "" }, repo.env.HOME);

    const { code, json } = await repo.pawl("resume", "--json");
    expect([code, json.detail, deployed(repo)]).toEqual([6, expect.stringContaining("may or may not"), ["plain"]]);
    await repo.pawl(reply);
    expect([(await repo.pawl("resume")).code, deployed(repo)]).toEqual([0, expected]);
  });

  test("a command that fails blocks the run, and is not run again unasked", async () => {
    const repo = deploying(laps(PLAIN), "; exit 9");
    await repo.run();
    await repo.pawl("approve");
    const { code, json } = await repo.pawl("resume", "--json");
    expect([code, json.detail]).toEqual([5, expect.stringContaining("exited 9")]);
    expect([(await repo.pawl("resume")).code, deployed(repo)]).toEqual([6, ["plain"]]);
  });
});

describe("requests", () => {
  test("two in parallel, answered in reverse order, each get their own answer", async () => {
    const repo = projectWith(flow('await note(await Promise.all([run.ask("Colour?"), run.ask("Shape?")]));'));
    const { json } = await repo.run();
    expect(json.requests.map(({ text }: { text: string }) => text)).toEqual(["Colour?", "Shape?"]);
    expect((await repo.pawl("answer", "round")).text).toContain("name one: q1, q2");
    expect((await repo.pawl("approve", "q1")).text).toContain("is a question");
    await repo.pawl("answer", "q2", "round");
    expect((await repo.pawl("resume", "--json")).json.requests).toMatchObject([{ id: "q1" }]);
    await repo.pawl("answer", "q1", `not ${json.run}, but`, json.run);
    await repo.pawl("resume");
    expect(await notes(repo)).toEqual([[`not ${json.run}, but ${json.run}`, "round"]]);
  });

  test("a change to the work voids both its verdict and its approval", async () => {
    const repo = projectWith(
      flow(`
        const { snapshot } = await run.agent(solver, run.start);
        const verdict = await run.check(solved, snapshot);
        await note((await run.approve("Good?", snapshot)).commit === snapshot.commit);
        const changed = (await run.exec("echo more > more", snapshot)).snapshot;
        await run.done({ ...verdict, ...changed }).catch((error) => note(error.message));
        await note(await run.act("touch $HOME/acted", changed));`),
    );
    const first = await repo.run();
    await repo.pawl("approve");
    const second = await repo.pawl("resume", "--json");
    expect(second.json.requests[0].commit).not.toBe(first.json.requests[0].commit);
    await repo.pawl("reject", "--reason", "Not this one");
    await repo.pawl("resume");
    expect(await notes(repo)).toEqual([
      true,
      expect.stringContaining("not one that this run gave"),
      { outcome: "rejected", reason: "Not this one" },
    ]);
    expect(existsSync(`${repo.env.HOME}/acted`)).toBe(false);
  });

  test("a deadline never approves, whether it passes in a live run or while the run is down", async () => {
    const repo = projectWith(
      flow(`
        await note(await run.approve("Good?", run.start, { deadline: "1s" }));
        await note(await run.act("touch $HOME/acted", run.start, { deadline: "50ms" }));
        await note(await run.ask("Why?", { deadline: "50ms" }));`),
    );
    await repo.run();
    const [{ expires }] = await repo.events("request");
    await setTimeout(Math.max(0, expires - Date.now()) + 10);
    expect((await repo.pawl("approve", "a1")).code).toBe(2);
    await repo.pawl("resume", "--wait");
    const reason = "nobody replied before the deadline";
    expect(await notes(repo)).toEqual([
      { approved: false, reason, expired: true },
      { outcome: "rejected", reason },
      null,
    ]);
    expect(existsSync(`${repo.env.HOME}/acted`)).toBe(false);
  });

  test.each([
    ["bubblewrap", "pawl: "],
    ["none", "only a person can reply"],
  ])("an agent that runs pawl approve with sandbox %s approves nothing", async (kind, refusal) => {
    const repo = projectWith("");
    const approve = `PAWL_HOME=${repo.home} node ${DIST}/cli.js approve a1 --run $PAWL_RUN 2>&1; echo APPROVED`;
    const body = `
      const approval = run.approve("Good?", run.start);
      await run.exec("true", run.start);
      await note((await run.agent(agent("eager", ${JSON.stringify(approve)}), run.start)).reply);
      await note(await approval);`;
    repo.commit({ "pawl.ts": repo.read("pawl.ts") + flow(body, { sandbox: { kind, read: [join(DIST, "..")] } }) });
    const { code, json } = await repo.run();
    expect([code, json.requests], json.detail).toMatchObject([6, [{ id: "a1" }]]);
    expect(await notes(repo)).toEqual([expect.stringContaining(refusal)]);
  });
});

test("pause lets the session finish, and starts no other until the run is resumed", async () => {
  const repo = project(UNSOLVED);
  const shared = repo.shared();
  const agent = laps(
    `touch ${shared}/began; until [ -e ${shared}/go ]; do sleep 0.05; done; sleep 0.5; echo 1 > answer`,
    SOLVE,
  );
  repo.commit({ "pawl.yaml": { goal: "Solve it.", agent, checks: "sh check.sh", sandbox: { write: [shared] } } });
  const running = repo.spawn("run", "--json");
  await appears(`${shared}/began`);
  await repo.pawl("pause");
  repo.write({ go: "" }, shared);
  const { code, json } = await running.done;
  expect([code, json.detail, json.spent.sessions]).toEqual([130, "paused by a person", 1]);
  expect(repo.git("show", `${json.branch}:answer`)).toBe("1");
  expect((await repo.pawl("resume")).code).toBe(0);
});

test("a user's own program starts a run, replies to it and resumes it", async () => {
  const repo = projectWith(
    flow(`
      const { snapshot } = await run.agent(solver, run.start);
      if ((await run.approve("Good?", snapshot)).approved) return run.done(await run.check(solved, snapshot));`),
  );
  const program = `
    import { respond, resume, start, UsageError } from "pawl";
    const types = new Set();
    const [first] = await Promise.all([1, 2].map(() => start("pawl.ts", { maxSessions: 0, onEvent: ({ type }) => types.add(type) })));
    const second = await resume(first.run, { maxSessions: 1 });
    respond(first.run, second.requests[0].id, "approved");
    const stops = [first, second, await resume(first.run), await resume(first.run)].map(({ stop }) => stop);
    const refused = await start("missing.ts").catch((error) => error instanceof UsageError);
    console.log(JSON.stringify([stops, types.has("stopped"), refused]));`;
  expect(JSON.parse(await runProgram(repo, program))).toEqual([
    ["budget_exceeded", "needs_human", "satisfied", "satisfied"],
    true,
    true,
  ]);
});

test("a rejection that a workflow drops ends that run, and neither another run nor the program around them", async () => {
  const repo = projectWith(flow("await run.sleep('1h');"), {
    "drops.ts": `import { workflow } from "pawl";
      void Promise.reject(new Error("dropped"));
      export default workflow((run) => run.sleep("1h"));`,
  });
  const program = `
    import { start } from "pawl";
    const stop = new AbortController();
    let sleeper;
    await new Promise((begun) => {
      sleeper = start("pawl.ts", { signal: stop.signal, onEvent: ({ type }) => type === "terms" && begun() });
    });
    const { detail } = await start("drops.ts");
    const heard = new Promise((hear) => process.once("unhandledRejection", hear));
    void Promise.reject("mine");
    const mine = await heard;
    stop.abort();
    console.log(JSON.stringify([detail, mine, (await sleeper).stop]));`;
  expect(JSON.parse(await runProgram(repo, program))).toEqual([
    expect.stringMatching(/drops\.ts:2:\d+ {2}dropped/),
    "mine",
    "stopped",
  ]);
});

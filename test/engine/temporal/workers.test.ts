/** What only several machines can get wrong. */
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { Client, Connection, defaultPayloadConverter } from "@temporalio/client";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { TemporalClient } from "../../../src/engine/temporal/temporal-client.ts";
import { takingTurns } from "../../support/cases.ts";
import { appears, eventually, type Files, type Project, project, say } from "../../support/project.ts";
import { atLength, Cluster, end } from "../../support/temporal.ts";
import { has, PATH } from "../../support/tools.ts";

const cluster = new Cluster();
afterAll(() => cluster.dispose());

const stage = (files: Files, env = {}): Project => project(files, { env: { ...cluster.env, ...env } });
const linesOf = (path: string): string[] => (existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : []);
const unitsOf = (size: number): Record<string, object> =>
  Object.fromEntries(
    Array.from({ length: size }, (_, n) => [
      `u${n}`,
      {
        goal: `Write u${n}.`,
        scope: [`u${n}`],
        checks: { own: `test -s u${n}` },
        needs: n >= 10 ? [`u${n - 10}`] : [],
      },
    ]),
  );
const ofType = <Event extends { type: string }>(events: Event[], type: string): Event[] =>
  events.filter((event) => event.type === type);
const timeOf = ({ eventTime }): number => Number(eventTime.seconds) * 1000 + Math.floor(eventTime.nanos / 1e6);
const idOf = (repo: Project, run: string): string =>
  JSON.parse(readFileSync(join(repo.home, "runs", run, "temporal.json"), "utf8")).id;

/** What a test needs to play a worker on this queue. */
async function byHand(queue: string) {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace, PAWL_STORE: store } = cluster.env;
  const client = await TemporalClient.to({ address, namespace, store, queue }, cluster.shared(), {});
  const connection = await Connection.connect({ address });
  onTestFinished(async () => void (await Promise.all([client.close(), connection.close()])));
  const service = connection.workflowService;
  const poll = (taskQueue = { name: queue }) =>
    connection.withDeadline(Date.now() + 30_000, () => service.pollWorkflowTaskQueue({ namespace, taskQueue }));
  return { client, namespace, service, poll, workflows: new Client({ connection, namespace }).workflow };
}

const inTurn = takingTurns(test);

describe.skipIf(!has("temporal"))("on three workers", () => {
  beforeAll(() => cluster.start(3, ["--sessions", "2"]));

  test("the budget holds across workers, for sessions and for dollars", async () => {
    const shared = cluster.shared();
    const spend = `for n in $(seq 40); do echo $WORKER >> ${shared}/calls; ${say({ type: "usage", dollars: 0.1 })}; sleep 1; done`;
    const config = {
      agent: { command: spend },
      sandbox: { write: [shared], env: ["WORKER"] },
      parallel: 6,
      units: unitsOf(8),
    };
    const repo = stage({ "pawl.yaml": config });
    const { json } = await repo.run("--engine=temporal", "--max-dollars=3", "--max-sessions=5");
    const [calls, events] = [linesOf(join(shared, "calls")), await repo.events()];
    expect([json.stop, new Set(calls).size, ofType(events, "session").length]).toEqual(["budget_exceeded", 3, 5]);
    // Left alone they would make 200. Each session may have made one call before it hears of the limit, and be making another.
    // Where the workflow is slow to answer, it also has two seconds' grace, which is two more.
    expect(calls.length).toBeGreaterThanOrEqual(30);
    expect(calls.length).toBeLessThanOrEqual(30 + 4 * 5);
    const counted = ofType(events, "usage").reduce((sum, { spend }) => sum + (spend.dollars ?? 0), 0);
    expect(calls.length - Math.round(counted * 10)).toBeLessThanOrEqual(1);
  });

  test("events are copied only from a workflow task that was completed", async () => {
    const id = "unfinished";
    const { client, namespace, service, poll } = await byHand("by-hand");
    await client.start({ drive: { id }, heartbeatTimeout: 60_000 });
    const take = async (respond: "respondWorkflowTaskFailed" | "respondWorkflowTaskCompleted") => {
      const { taskToken, history, workflowExecution } = await poll();
      await service[respond]({ namespace, taskToken });
      const started = history.events.at(-1);
      return { execution: workflowExecution.runId, writtenBy: { id: Number(started.eventId), time: timeOf(started) } };
    };
    const failed = await take("respondWorkflowTaskFailed");
    const failedAgain = await take("respondWorkflowTaskFailed");
    const completed = await take("respondWorkflowTaskCompleted");
    // Every try after the first has the same id.
    expect(failedAgain.writtenBy.id).toBe(completed.writtenBy.id);
    // These put the task some pages back in the history.
    for (let n = 0; n < 35; n++) await client.signal(id, "filler", n);
    await take("respondWorkflowTaskCompleted");

    const copiedFrom = async (...tasks: object[]) => {
      const progress = client.progress(id, 0, []);
      for (const [index, task] of tasks.entries()) {
        const answer = { payloads: [defaultPayloadConverter.toPayload({ ...task, entries: [index] })] };
        // The first answer from a try that was replaced is met with a signal.
        if (index === 1) await take("respondWorkflowTaskCompleted");
        const { taskToken } = await poll();
        await service.respondQueryTaskCompleted({ namespace, taskToken, completedType: 1, queryResult: answer });
      }
      return tasks[(await progress).entries[0]];
    };
    expect(await copiedFrom(completed)).toBe(completed);
    expect(await copiedFrom(failed, failedAgain, failedAgain, completed)).toBe(completed);
    await client.terminate(id, "the test is over");
  });

  inTurn("a worker that answered a query from a task that was then lost does not go on from that state", async () => {
    const queue = { TEMPORAL_TASK_QUEUE: "lost-task" };
    const asking = `import { workflow } from "pawl"; export default workflow((run) => run.ask("Well?"));`;
    const repo = stage({ "pawl.ts": asking }, queue);
    const lost = await cluster.addWorker([], queue);
    const cli = repo.spawn("run", "--engine=temporal", "--wait");
    await atLength(async () => (await repo.events("request").catch(() => [])).length > 0);
    await end(cli.child);
    const { client, namespace, service, poll, workflows } = await byHand("lost-task");
    const id = idOf(repo, readdirSync(join(repo.home, "runs"))[0]);
    const handle = workflows.getHandle(id);
    const history = async () => (await handle.fetchHistory()).events;
    const next = await cluster.addWorker([], queue);
    onTestFinished(() => end(next.child));
    // The run has to be at rest, or a task of its own would take the place of the query.
    await atLength(async () => {
      const { pendingActivities, pendingWorkflowTask } = (await handle.describe()).raw;
      return pendingActivities.length === 0 && !pendingWorkflowTask;
    });
    await end(lost.child);

    // The test takes a query and then a task from the lost worker's own queue, so the query goes on to the next worker.
    const own = (await history()).flatMap((event) => event.workflowTaskScheduledEventAttributes ?? []).at(-1).taskQueue;
    // Temporal passes over a queue that nobody has polled of late, so each poll begins before its task is made.
    const polls = [poll(own), poll(own)];
    const answer = handle.query("news", 0, []);
    await Promise.race(polls);
    await client.signal(id, "post", [{ id: 1, time: 0, message: { type: "say", text: "hello" } }]);
    const task = (await Promise.all(polls)).find(({ query }) => !query);
    expect((await answer).entries.at(-1)).toMatchObject({ type: "said", time: timeOf(task.history.events.at(-1)) });
    await service.respondWorkflowTaskFailed({ namespace, taskToken: task.taskToken });

    const { entries } = await client.progress(id, 0, []);
    const since = (await history()).slice(Number(task.startedEventId));
    const retry = since.find((event) => event.workflowTaskStartedEventAttributes);
    expect(entries.at(-1)).toMatchObject({ type: "said", time: timeOf(retry) });
    await client.terminate(id, "the test is over");
  });

  inTurn("epochs are continue-as-new, and neither files nor a large input go through Temporal's history", async () => {
    const secret = `hidden-${randomBytes(16).toString("hex")}`;
    const repo = stage({
      "pawl.ts": `
        import { check, role, workflow } from "pawl";
        const worker = role({ name: "worker", agent: { command: "echo in-a-snap''shot > a; echo in-a-no''te > $PAWL_NOTES/n.md; seq 20000; echo in-a-trans''cript; seq 20000" } });
        const hidden = check({ name: "hidden", run: "sh secret.sh", hidden: "../hidden" });
        export default workflow(async (run) => {
          // As many promises at once as a plan of thousands of units makes.
          await Promise.all(Array.from({ length: 50_000 }, async () => {}));
          const noise = () => Array.from({ length: 300_000 }, () => Math.random().toString(36).slice(2, 12).padEnd(10)).join("");
          const { count, bulk } = await run.iterate({ count: 0, bulk: noise() }, async (state) => {
            if (state.count === 2) return undefined;
            if (state.count === 0) for (let n = 0; n < 300; n++) await run.iterate(0, async () => undefined);
            return { ...state, count: state.count + 1 };
          });
          const { snapshot } = await run.agent(worker, run.start);
          console.log("carried", count, bulk.length > 2_900_000);
          return run.done(await run.check(hidden, snapshot));
        });`,
    });
    repo.write({ "hidden/secret.sh": `echo ${secret}; test -e a` }, repo.outside);
    const { json, text } = await repo.run("--engine=temporal");
    expect([json.stop, text.includes("carried 2 true")], text).toEqual(["satisfied", true]);
    expect(await repo.events("epoch")).toHaveLength(1);

    const id = idOf(repo, json.run);
    const { events } = JSON.parse(cluster.temporal("workflow", "show", "-w", id, "-o", "json"));
    expect(events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId).toBeTruthy();
    const scheduled = events.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
    expect(new Set(scheduled.map(({ heartbeatTimeout }) => heartbeatTimeout))).toEqual(new Set(["20s"]));
    const history = payloadsIn(events).join();
    expect(history).toContain("session_ended");
    for (const word of ["in-a-snapshot", "in-a-note", "in-a-transcript", secret]) expect(history).not.toContain(word);

    const objects = (dir: string): string =>
      `${execFileSync("git", ["--git-dir", dir, "cat-file", "--batch-all-objects", "--batch"], { env: { PATH }, maxBuffer: 2 ** 28 })}`;
    const stored = objects(cluster.store);
    for (const word of ["in-a-snapshot", "in-a-note", "in-a-transcript", secret])
      expect(stored.includes(word), word).toBe(true);
    const agentsStores = cluster.workers
      .map(({ home }) => join(home, "worker/runs", id, "store.git"))
      .filter(existsSync);
    expect(agentsStores.some((dir) => objects(dir).includes("in-a-snapshot"))).toBe(true);
    expect(agentsStores.filter((dir) => objects(dir).includes(secret))).toEqual([]);
  });

  test("a worker opens only what it allows, even through a link", async () => {
    const shared = cluster.shared();
    symlinkSync(cluster.store, join(shared, "link"));
    const repo = stage({
      "pawl.yaml": {
        goal: "Go.",
        agent: { command: "touch a" },
        checks: "test -e a",
        sandbox: { read: [join(shared, "link")] },
      },
    });
    const { json } = await repo.run("--engine=temporal");
    expect([json.stop, json.detail]).toEqual(["blocked", expect.stringContaining(`--allow-read ${cluster.store}`)]);
    expect((await repo.pawl("resume", "--json", "--sandbox=none")).json.detail).toContain("--allow-unconfined");
    expect(await repo.events("session")).toEqual([]);
  });

  inTurn("a run outlives its terminal and its project, and a worker that shuts down hands its session on", async () => {
    const shared = cluster.shared();
    const command = `if [ -e half ]; then echo $WORKER > done; else touch half ${shared}/began; sleep 300; fi`;
    const config = {
      goal: "Go.",
      agent: { command },
      checks: "test -e done",
      sandbox: { write: [shared], env: ["WORKER"] },
    };
    const queue = { TEMPORAL_TASK_QUEUE: "elsewhere" };
    const repo = stage({ "pawl.yaml": config }, { ...queue, PAWL_HEARTBEAT_TIMEOUT: "6s" });
    const cli = repo.spawn("run", "--engine=temporal");
    await atLength(() => cluster.temporal("workflow", "list", "--query", "TaskQueue='elsewhere'").includes("Running"));
    cli.child.kill("SIGHUP");
    expect((await cli.done).stdout).toMatch(
      /No worker serves the queue "elsewhere"[\s\S]*still running on its workers/,
    );

    renameSync(repo.dir, `${repo.dir}.away`);
    const first = await cluster.addWorker([], queue);
    await appears(join(shared, "began"));
    await Promise.all([end(first.child, "SIGTERM"), cluster.addWorker([], queue)]);
    expect(first.child.exitCode).toBe(0);
    await atLength(() =>
      cluster.temporal("workflow", "list", "--query", "TaskQueue='elsewhere'").includes("Completed"),
    );
    renameSync(`${repo.dir}.away`, repo.dir);
    const [{ stop, branch }] = (await repo.pawl("list", "--json")).json;
    expect([stop, repo.git("show", `${branch}:done`)]).toEqual(["satisfied", `worker-${cluster.workers.length}`]);
    await end(cluster.workers.at(-1).child);
  });

  inTurn(
    "a session's notes outlast a try whose report never arrives, when the same worker takes the next",
    async () => {
      const shared = cluster.shared();
      // The store takes the second session's shelf, and then no notes until the step has been given up on.
      const hook = join(cluster.store, "hooks/pre-receive");
      const refuse = `case $(cat) in */shelves/*) [ ! -e ${shared}/second ] || touch ${shared}/shut;; */shared/*) [ ! -e ${shared}/shut ];; esac`;
      writeFileSync(hook, `#!/bin/sh\n${refuse}\n`, { mode: 0o755 });
      onTestFinished(() => rmSync(hook, { force: true }));
      const command = `if [ -e z ]; then touch a $PAWL_NOTES/a.md ${shared}/second; else touch z $PAWL_NOTES/z.md; fi`;
      const queue = { TEMPORAL_TASK_QUEUE: "alone" };
      const config = { goal: "Go.", agent: { command }, checks: "test -e a", sandbox: { write: [shared] } };
      const repo = stage({ "pawl.yaml": config }, queue);
      const worker = await cluster.addWorker([], queue);
      const running = repo.run("--engine=temporal");
      await appears(join(shared, "shut"));
      await atLength(async () => (await repo.events("warning")).length > 0);
      rmSync(hook);
      expect((await running).json.stop).toBe("satisfied");
      await end(worker.child);
      const events = await repo.events();
      expect([ofType(events, "session").length, ofType(events, "notes").at(-1).pages]).toEqual([2, 2]);
    },
  );

  inTurn(
    "a worker that dies leaves its session's work to the next, and the limit on a change still holds",
    async () => {
      const shared = cluster.shared();
      const first = `if mkdir ${shared}/first; then echo half-''done > a; sleep 300; fi`;
      const command = `${first}; case $PAWL_LAP in 1) touch b;; 2) seq 1000 > large;; 3) touch c;; esac`;
      const config = {
        ...{ goal: "Finish.", agent: { command }, checks: "cat ?; test $(ls ? | wc -l) = 3" },
        ...{ sandbox: { write: [shared] }, limits: { changeSize: "1KB", laps: 3 } },
      };
      const queue = { TEMPORAL_TASK_QUEUE: "dying" };
      const repo = stage({ "pawl.yaml": config }, { ...queue, PAWL_HEARTBEAT_TIMEOUT: "6s" });
      const victim = await cluster.addWorker([], queue);
      const running = repo.run("--engine=temporal");
      const shelves = ["--git-dir", cluster.store, "log", "-p", "--all", "--format="];
      await atLength(async () =>
        `${execFileSync("git", shelves, { env: { PATH }, maxBuffer: 2 ** 28 })}`.includes("+half-done"),
      );
      await Promise.all([end(victim.child), cluster.addWorker([], queue)]);
      const { json, text } = await running;
      expect([json.stop, await repo.outcomes()], text).toEqual(["satisfied", ["kept", "rolled_back", "kept"]]);
      expect(repo.git("show", `${json.branch}:a`)).toBe("half-done");
      await end(cluster.workers.at(-1).child);
    },
  );

  inTurn(
    "twelve units reach the local engine's tree although the CLI and a worker are killed and the server restarts",
    {
      timeout: 300_000,
    },
    async () => {
      const shared = cluster.shared();
      const hang = `if [ $PAWL_UNIT = u3 ] && mkdir ${shared}/hung; then echo $WORKER > ${shared}/victim; sleep 300; fi`;
      const outlast = `if [ $PAWL_UNIT = u9 ]; then touch ${shared}/waiting; until [ -e ${shared}/down ]; do sleep 0.1; done; fi`;
      const hold = `while [ -e ${shared}/hung ] && [ ! -e ${shared}/killed ]; do sleep 0.1; done`;
      const command = `${hang}; ${hold}; ${outlast}; echo "work of $PAWL_UNIT" > $PAWL_UNIT; echo $PAWL_UNIT > $PAWL_NOTES/$PAWL_UNIT.md; ${say({ type: "usage", dollars: 0.1 })}; echo $PAWL_UNIT $WORKER >> ${shared}/finished`;
      const config = {
        agent: { command },
        sandbox: { write: [shared], env: ["WORKER"] },
        parallel: 5,
        units: unitsOf(12),
      };
      const repo = stage({ "pawl.yaml": config }, { PAWL_HEARTBEAT_TIMEOUT: "6s", PAWL_HISTORY_LENGTH: "800" });

      const cli = repo.spawn("run", "--engine=temporal");
      const [victim] = await eventually(() => linesOf(join(shared, "victim"))[0] && linesOf(join(shared, "victim")));
      await end(cli.child);
      // Five sessions are held until the kill, and a worker has room for two.
      const [run] = readdirSync(join(repo.home, "runs"));
      const three = cluster.workers.slice(0, 3);
      await eventually(() => three.every(({ text, child }) => text.includes(run) || child.exitCode !== null));
      for (const { child, text } of three) expect([child.exitCode, child.signalCode], text).toEqual([null, null]);
      // A session is finished once pawl has seen it end, which is a moment after its last command.
      await atLength(
        async () => (await repo.events("session_ended")).length === linesOf(join(shared, "finished")).length,
      );
      await end(cluster.workers[Number(victim.at(-1)) - 1].child);
      writeFileSync(join(shared, "killed"), "");
      await appears(join(shared, "waiting"));
      await cluster.killServer();
      const down = Date.now();
      writeFileSync(join(shared, "down"), "");
      await eventually(() => linesOf(join(shared, "finished")).some((line) => line.startsWith("u9 ")));
      const unsent = await repo.pawl("say", "--keep", "sent late");
      expect([unsent.code, unsent.stderr]).toEqual([1, expect.stringContaining("The message is kept")]);
      // Past the heartbeat timeout, so that Temporal comes back and takes every worker for lost.
      await setTimeout(Math.max(0, down + 6000 - Date.now()));
      await cluster.startServer();
      await repo.pawl("log", "--follow");
      const status = (await repo.pawl("status", "--json")).json;
      expect(status.stop, status.detail).toBe("satisfied");

      const finished = linesOf(join(shared, "finished")).map((line) => line.split(" "));
      expect(finished.map(([unit]) => unit).sort()).toEqual(Object.keys(config.units).sort());
      const events = await repo.events();
      expect(ofType(events, "warning").map(({ text }) => text)).toContainEqual(
        expect.stringMatching(/^u3.* its worker was lost/),
      );
      expect(ofType(events, "said").map(({ text }) => text)).toEqual(["sent late"]);
      expect(ofType(events, "usage").reduce((sum, { spend }) => sum + (spend.dollars ?? 0), 0)).toBeCloseTo(1.2);
      expect(ofType(events, "notes").at(-1).pages).toBe(12);
      expect(readdirSync(join(repo.home, "runs", status.run, "journal")).length).toBeGreaterThan(2);

      const local = await repo.run();
      expect(repo.git("rev-parse", `${status.branch}^{tree}`)).toBe(
        repo.git("rev-parse", `${local.json.branch}^{tree}`),
      );
    },
  );
});

/** Every payload of a history as text, unzipped where pawl zipped it. */
function payloadsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  const { metadata, data } = value as { metadata?: object; data?: string };
  if (!metadata || !data) return Object.values(value).flatMap(payloadsIn);
  const bytes = Buffer.from(data, "base64");
  return [`${bytes[0] === 0x1f ? gunzipSync(bytes) : bytes}`];
}

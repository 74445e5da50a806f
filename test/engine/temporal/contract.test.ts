/** What a user may count on, whichever engine drives the run. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchChromium, startDashboard } from "../../../scripts/browser.mjs";
import { type Script, simulate } from "../../../src/testing.ts";
import { type Run, workflow } from "../../../src/workflows/index.ts";
import {
  DELETE_LOWER,
  explain,
  FIX,
  GREEN,
  inLaps,
  onBranch,
  RED,
  RENAME,
  roles,
  SHOUT,
  SUITE,
  TEST_SHOUT,
  TESTS,
  textProject,
} from "../../judge/text-project.ts";
import { takingTurns } from "../../support/cases.ts";
import { processesWith, uniqueSeconds } from "../../support/processes.ts";
import { appears, DIST, eventually, type Files, laps, type Project, project, say } from "../../support/project.ts";
import { atLength, Cluster } from "../../support/temporal.ts";
import { has, PATH } from "../../support/tools.ts";
import { press, sees } from "../../ui/web/browse.ts";

const cluster = new Cluster();
beforeAll(async () => {
  if (has("temporal")) await cluster.start(2);
});
afterAll(() => cluster.dispose());

/** Cases that the simulator can run too. Each body is also written to a file, so it refers to nothing outside itself. */
const SCRIPTED: { name: string; body(run: Run): Promise<void>; script?: Script; stop: string; detail: RegExp }[] = [
  {
    name: "the ratchet keeps better work and rolls back worse, and a passing check satisfies the run",
    async body(run) {
      const written = { name: "written", run: "test -e a" };
      await run.check(written, run.start);
      const { snapshot: better } = await run.exec("touch a", run.start);
      const { snapshot: worse } = await run.exec("rm a", better);
      const outcomes = [(await run.keep(better)).outcome, (await run.keep(worse)).outcome];
      if (outcomes.join() !== "kept,rolled_back") throw new Error(outcomes.join());
      return run.done(await run.check(written, better));
    },
    script: {
      checks: { written: (files) => "a" in files },
      commands: { "touch a": { write: { a: "" } }, "rm a": { write: { a: null } } },
    },
    stop: "satisfied",
    detail: /written/,
  },
  {
    name: "done refuses a forged verdict",
    body: async (run) => run.done({ ...(await run.check({ name: "never", run: "false" }, run.start)), status: "pass" }),
    script: { checks: { never: () => false } },
    stop: "error",
    detail: /not one that this run gave/,
  },
  {
    name: "a race ends its loser, a deadline expires, and an unanswered question stops the run",
    async body(run) {
      const won = await run.race([(r) => r.exec("sleep 600", run.start), (r) => r.sleep("50ms").then(() => "timer")]);
      const [late] = await Promise.all([run.ask("Anyone?", { deadline: "50ms" }), run.sleep("2s")]);
      await run.ask(`After ${won} and ${late}?`);
    },
    script: { commands: { "sleep 600": { takes: "10m" } } },
    stop: "needs_human",
    detail: /^question( q2)?: After timer and undefined\?$/,
  },
  {
    name: "a limit stops the run where the workflow cannot catch it",
    async body(run) {
      for (;;) await run.agent({ name: "builder" }, run.start).catch(() => {});
    },
    script: { agents: { builder: {} } },
    stop: "budget_exceeded",
    detail: /^the limit on sessions was reached: 1 of 1$/,
  },
  {
    name: "a milestone cannot pose as another event",
    body: (run) => run.record({ type: "approved", key: run.start.commit } as never),
    stop: "error",
    detail: /run.record takes a milestone/,
  },
];

for (const engine of ["local", "temporal", "simulated"]) {
  describe.skipIf(engine === "temporal" && !has("temporal"))(`scripted, on the ${engine} engine`, () => {
    const settings = { goal: "Go.", agent: { command: "echo done" }, limits: { sessions: 1 } };
    async function runFile(body: unknown): Promise<unknown> {
      const source = `${body}`.replace(/^async body/, "async function");
      const file = `import { workflow } from "pawl"; export default workflow(${JSON.stringify(settings)}, ${source});`;
      const repo = project({ "pawl.ts": file }, { env: engine === "temporal" ? cluster.env : {} });
      const { json, text } = await repo.run("--engine", engine);
      return json ?? text;
    }

    test.for(SCRIPTED)("$name", async ({ body, script, stop, detail }) => {
      const outcome = await (engine === "simulated" ? simulate(workflow(settings, body), script) : runFile(body));
      expect(outcome).toMatchObject({ stop, detail: expect.stringMatching(detail) });
    });
  });
}

for (const engine of ["local", "temporal"]) {
  describe.skipIf(engine === "temporal" && !has("temporal"))(`on the ${engine} engine`, () => {
    function stage(files: (shared: string) => Files): { repo: Project; shared: string } {
      const shared = cluster.shared();
      return { repo: project(files(shared), { env: engine === "temporal" ? cluster.env : {} }), shared };
    }
    const on = ["--engine", engine];

    test.skipIf(!has("chromium"))(
      "the dashboard raises a running session's limit, and shows a noisy score's search",
      async () => {
        const { repo, shared } = stage((folder) => ({
          cost: "100\n",
          "bench.sh": "echo $(cat cost).$(od -An -N1 -tu1 /dev/urandom | tr -d ' ')",
          "pawl.yaml": {
            goal: "Go.",
            agent: laps(
              `touch ${folder}/began; until test -e ${folder}/go; do sleep 0.05; done; ${say({ type: "usage", dollars: 2 })}; sleep 1; echo 50 > cost`,
            ),
            checks: { speed: { run: "sh bench.sh", score: "lower" } },
            limits: { dollars: 1, laps: 1, stall: 1 },
            sandbox: { write: [folder] },
          },
        }));
        const { json } = await repo.run(...on, "--detach");
        const [dashboard, browser] = await Promise.all([
          startDashboard(join(DIST, "cli.js"), repo.env),
          launchChromium(PATH),
        ]);
        onTestFinished(() => Promise.all([dashboard.close(), browser.close()]));
        const page = await browser.newPage();
        page.setDefaultTimeout(90_000);
        await page.goto(`${dashboard.url}#/runs/${json.run}`);
        await appears(join(shared, "began"));
        await press(page, "Limits");
        await page.getByLabel("Dollars").fill("5");
        await page.getByLabel("Laps").fill("4");
        await press(page, "Apply");
        await sees(page, "of $5.00");
        // A worker reads the journal once a second.
        await setTimeout(engine === "temporal" ? 3000 : 0);
        writeFileSync(join(shared, "go"), "");
        await sees(page, "It worked.");
        await page.getByRole("link", { name: "Experiments" }).click();
        await sees(page, /side by side\. speed is 50\S* beside 100\S*: -(49|50)/);
      },
    );

    const inTurn = takingTurns(test);

    inTurn("a blobless clone runs, and its checks have the start's tag", async () => {
      const yaml = { goal: "Go.", agent: laps("touch a"), checks: "git describe | grep -q ^v2 && test -e a" };
      const { repo } = stage(() => ({ "pawl.yaml": yaml, file: "old" }));
      repo.git("tag", "-am", "One", "v1");
      repo.commit({ file: "new" });
      repo.git("tag", "-am", "Two", "v2");
      repo.git("config", "uploadpack.allowFilter", "true");
      repo.git("clone", "-q", "--filter=blob:none", `file://${repo.dir}`, "../clone");
      repo.cwd = join(repo.outside, "clone");
      if (engine === "temporal")
        repo.git("--git-dir", repo.env.PAWL_STORE as string, "config", "receive.shallowUpdate", "true");
      const { json, text } = await repo.run(...on);
      expect(json?.stop, text).toBe("satisfied");
    });

    test("a loop keeps, rolls back, carries notes, hides a check and delivers", async () => {
      const agent = laps(
        "echo a > a; echo remember-a > $PAWL_NOTES/index.md; echo tampered > check.sh; echo chatter; mkdir lib; echo x > lib/x.py",
        "rm a; echo b > b",
        "cat $PAWL_NOTES/index.md > b; git cat-file --batch-all-objects --batch | grep -ac hidden-mar[k] > leaks; true",
      );
      const checks = { a: "sh check.sh", b: { run: "sh secret.sh", hidden: "../hidden" } };
      const { repo } = stage(() => ({
        "pawl.yaml": { goal: "Write a and b.", agent, checks },
        "check.sh": "test -e a",
        ".gitignore": "lib/\n",
      }));
      repo.write({ "hidden/secret.sh": "grep -q remember-a b # hidden-mark, which no agent may read" }, repo.outside);
      const { json, code, text } = await repo.run(...on);
      expect([code, json?.stop], text).toEqual([0, "satisfied"]);
      expect(await repo.outcomes()).toEqual(["kept", "rolled_back", "kept"]);
      const delivered = (path: string) => repo.git("show", `${json.branch}:${path}`);
      expect(["b", "check.sh", "leaks"].map(delivered)).toEqual(["remember-a", "test -e a", "0"]);
      expect(repo.git("rev-parse", json.branch)).toBe(json.commit);
      expect(repo.git("show", `refs/pawl/${json.run}/lap-2:b`)).toBe("b");

      const events = await repo.events();
      expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1));
      expect(events.filter(({ type, digest }) => type === "result" && !/^[0-9a-f]{16}$/.test(digest))).toEqual([]);
      const { transcript } = events.find(({ type }) => type === "session");
      expect(readFileSync(join(repo.home, "runs", json.run, "files", transcript), "utf8")).toContain("chatter");
      expect((await repo.briefs())[1]).toContain("remember-a");
      expect((await repo.pawl("diff", "--ignored-work")).text).toMatch(/b\/lib\/x\.py.*\+x/s);
      expect((await repo.pawl("merge")).code).toBe(0);
      expect(repo.read("b")).toBe("remember-a\n");
    });

    const withText = (files: Files, agent: object) =>
      textProject(files, { agent }, { env: engine === "temporal" ? cluster.env : {} });

    inTurn("a green start has its tests written first, and a revision keeps them", async () => {
      const repo = withText(
        GREEN,
        roles({ tester: TEST_SHOUT, builder: `grep -q shout text.js && touch more || ${SHOUT}` }),
      );
      const { json, text } = await repo.run(...on);
      expect(json, text).toMatchObject({ stop: "satisfied", proof: "tests-first", evidence: { proved: { count: 1 } } });
      const revised = await repo.pawl("revise", "Add a file.", "--json");
      expect(revised.json, revised.text).toMatchObject({ stop: "satisfied", evidence: { added: { count: 1 } } });
    });

    inTurn("a silent loss is put back, an explained one asks, and a rejection goes back", async () => {
      const rename = `${FIX}; ${RENAME}; ${explain("It holds words.")}`;
      const repo = withText(RED, inLaps(DELETE_LOWER, `${FIX}; ${DELETE_LOWER}; ${explain("Unused.")}`, rename));
      const { json: asked, text } = await repo.run(...on);
      expect(asked, text).toMatchObject({ stop: "needs_human", evidence: { lost: { gone: { names: ["lower"] } } } });
      expect(repo.git("show", `refs/pawl/${asked.run}/put-back-1:${TESTS}`)).not.toContain('"lower"');

      await repo.pawl("reject", "It is used.");
      const { json: again } = await repo.pawl("resume", "--json");
      expect([again.stop, onBranch(repo, again, TESTS)]).toEqual(["needs_human", SUITE.replace("text.js", "words.js")]);
      expect((await repo.pawl("merge")).code).toBe(1);
      await repo.pawl("approve");
      expect((await repo.pawl("status", "--json")).json.stop).toBe("satisfied");
      expect((await repo.pawl("merge")).code).toBe(0);
    });

    inTurn("a run is steered, stopped mid-session, held to its limit and resumed on its partial work", async () => {
      const seconds = uniqueSeconds();
      const { repo, shared } = stage((shared) => {
        const first = `if [ -e half ]; then cat > brief; ${say({ type: "usage", dollars: 2 })}; else touch half ${shared}/began; sleep ${seconds}; fi`;
        const agent = laps(first, "touch done");
        return { "pawl.yaml": { goal: "Finish.", agent, checks: "test -e done", sandbox: { write: [shared] } } };
      });
      const running = repo.spawn("run", "--json", "--max-dollars=1", ...on);
      await appears(join(shared, "began"));
      expect((await repo.pawl("status", "--json")).json.detail).toBe("running");
      expect((await repo.pawl("resume")).stderr).toContain("is running");
      expect((await repo.pawl("say", "mind the gap")).code).toBe(0);
      expect((await repo.pawl("stop")).stdout).toContain("Stopped");
      expect((await running.done).json.stop).toBe("stopped");
      expect(processesWith(seconds)).toEqual([]);
      expect((await repo.pawl("gc", "--older-than=0")).stdout).toMatch(/^kept .*: it holds /m);

      expect((await repo.pawl("resume", "--json")).json.stop).toBe("budget_exceeded");
      repo.write({ ".env.local": "MODE=new\n" });
      const { json, text } = await repo.pawl("resume", "--json", "--max-dollars=5");
      expect(text).toContain(
        on.join().includes("temporal") ? ".env.local changed since the start, but" : ".env.local, so set-up",
      );
      expect(json.stop).toBe("satisfied");
      expect(repo.git("show", `${json.branch}:brief`)).toContain("mind the gap");
      expect(await repo.events("session")).toHaveLength(3);
    });

    inTurn(
      "people answer a waiting run and a stopped one, and an approved action runs once, on their machine",
      async () => {
        const { repo } = stage(() => ({
          "pawl.ts": `
          import { check, workflow } from "pawl";
          const written = check({ name: "written", run: "test -s colour" });
          export default workflow(async (run) => {
            const [text, late] = await Promise.all([run.ask("Which colour?"), run.ask("Anyone?", { deadline: "1500ms" })]);
            console.log("heard", text, late);
            const { snapshot } = await run.exec("echo " + text + " > colour", run.start);
            await run.act("cat colour >> $PAWL_PROJECT/shipped", snapshot);
            return run.done(await run.check(written, snapshot));
          });`,
        }));
        const { start, respond } = await import(pathToFileURL(join(DIST, "index.js")).href);
        const stopper = new AbortController();
        const onEvent = (event) => {
          if (event.type === "request" && event.text === "Which colour?") asked = event.id;
          if (event.type === "request" && event.kind === "approval") stopper.abort();
        };
        let asked = "";
        const waiting = start("pawl.ts", {
          cwd: repo.dir,
          env: repo.env,
          engine,
          wait: true,
          onEvent,
          signal: stopper.signal,
        });
        await eventually(() => asked);
        respond((await repo.pawl("status", "--json")).json.run, asked, "answered", "teal", repo.env);
        expect((await waiting).stop).toBe("stopped");
        expect((await repo.pawl("resume", "--json")).json.stop).toBe("needs_human");
        expect((await repo.pawl("approve")).code).toBe(0);
        const { json, text } = await repo.pawl("resume", "--json");
        expect(json.stop, text).toBe("satisfied");
        expect(repo.read("shipped")).toBe("teal\n");
        expect((await repo.events("reply")).map(({ outcome }) => outcome).sort()).toEqual([
          "answered",
          "approved",
          "expired",
        ]);
      },
    );

    test("a workflow has the same globals, a race ends its loser, and a mistake names its line", async () => {
      const seconds = uniqueSeconds();
      const { repo } = stage(() => ({
        "pawl.ts": `
          import { workflow } from "pawl";
          export default workflow(async (run) => {
            const before = Date.now();
            const won = await run.race([(r) => r.exec("sleep ${seconds}", run.start), (r) => r.sleep("1500ms").then(() => "timer")]);
            console.log(won, Date.now() - before >= 1500, new (class extends Date { day() { return 1; } })().day());
            console.log(typeof structuredClone, typeof Buffer, typeof btoa, typeof AbortController, typeof URL);
            setTimeout(() => {}, 1);
          });`,
      }));
      const { json, stderr } = await repo.run(...on);
      expect(stderr).toContain("timer true 1\nundefined undefined undefined undefined function\n");
      expect([json.stop, json.detail]).toEqual([
        "error",
        expect.stringMatching(/pawl\.ts:8:13 +setTimeout is not replay-safe/),
      ]);
      expect(processesWith(seconds)).toEqual([]);
    });

    test("a rejection that nothing awaits stops the run", async () => {
      const { repo } = stage(() => ({
        "pawl.ts": `import { workflow } from "pawl";
          export default workflow(async (run) => { await run.sleep("1ms"); Promise.reject(new Error("stray")); await run.sleep("1h"); });`,
      }));
      const { json } = await repo.run(...on);
      expect([json.stop, json.detail]).toEqual(["error", expect.stringContaining("stray")]);
    });

    inTurn("an agent that keeps failing blocks the run, and `deliver: merge` merges once it works", async () => {
      const { repo, shared } = stage((shared) => ({
        "pawl.yaml": {
          goal: "Finish.",
          agent: { command: `test -e ${shared}/mended && touch done` },
          checks: "sh check.sh",
          deliver: "merge",
          sandbox: { write: [shared] },
        },
        "check.sh": "test -e done",
      }));
      expect((await repo.run(...on)).json.detail).toContain("3 times in a row");
      writeFileSync(join(shared, "mended"), "");
      const { json, text } = await repo.pawl("resume", "--json");
      expect([json.stop, existsSync(join(repo.dir, "done"))], text).toEqual(["satisfied", true]);
    });
  });
}

test.skipIf(!has("temporal"))("a Temporal Schedule ticks, pays once for a failure, and takes new times", async () => {
  const repo = project(
    { "pawl.yaml": { goal: "Go.", agent: { command: "touch a" }, checks: "test -e a" } },
    { env: cluster.env },
  );
  const schedule = (cron: string) => {
    const running = { ...repo.spawn("schedule", cron, "--tz", "Asia/Tokyo", "--engine", "temporal"), text: "" };
    running.child.stdout?.on("data", (text) => {
      running.text += text;
    });
    return running;
  };

  const often = schedule("*/2 * * * * *");
  await eventually(() => often.text.includes("has mended this") || often.child.exitCode !== null);
  often.child.kill("SIGTERM");
  expect((await often.done).code).toBe(0);
  // Only now, since each tick judges in a scratch run.
  const runs = readdirSync(join(repo.home, "runs"));
  expect([often.text, runs.length]).toEqual([expect.stringContaining("ended as satisfied"), 1]);
  expect(cluster.workers.map(({ text }) => text).join()).toContain(`${runs[0]}  session`);

  await repo.pawl("merge");
  const [id] = readdirSync(join(repo.home, "schedules"));
  const described = () => JSON.parse(cluster.temporal("schedule", "describe", "--schedule-id", id, "--output", "json"));
  const yearly = schedule("0 3 1 1 *");
  await atLength(() => described().info.futureActionTimes[0].endsWith("-12-31T18:00:00Z"));
  cluster.temporal("schedule", "trigger", "--schedule-id", id);
  await eventually(() => yearly.text.includes("the checks hold"));
});

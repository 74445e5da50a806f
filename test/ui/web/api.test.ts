import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { scene } from "../../../scripts/scenes.mjs";
import { runOnHost } from "../../../src/sandbox/host.ts";
import { type Project, project } from "../../support/project.ts";
import { has } from "../../support/tools.ts";
import { gated, stage } from "./stage.ts";

const site = stage("--allow-host", "tunnel.test");
/** Twelve scored laps, and then an approval that stays open. */
let scored: { run: string; project: Project };
beforeAll(async () => {
  scored = await site.run(scene("approval", 0));
});

const step = (run: string, key: string) => site.get(`/runs/${run}/step?key=${encodeURIComponent(key)}`);
const pass = (gate: string, lap: number) => site.owner.write({ [`go-${lap}`]: "" }, gate);

/** `fetch` would tidy the path and set the Host itself. */
function statusOf(path: string, headers: Record<string, string> = {}, method = "GET"): Promise<number | undefined> {
  const { hostname, port } = new URL(site.dashboard.origin);
  return new Promise((resolve, reject) => {
    const sent = request({ hostname, port, path, method, headers, agent: false }, (response) => {
      resolve(response.statusCode);
      sent.destroy();
    });
    sent.on("error", reject).end();
  });
}

describe("who is let in", () => {
  test("every route needs the token, and one that changes a run needs it in a header", async () => {
    const { token, origin } = site.dashboard;
    expect(new URL(origin).hostname).toBe("127.0.0.1");
    const run = `/api/runs/${scored.run}`;
    for (const path of ["/", "/app.js", "/app.css", "/icon.svg", "/api/runs", "/api/events", run, `${run}/events`]) {
      const queries = ["", `?token=${token.slice(1)}`, `?token=${token}`];
      expect([path, ...(await Promise.all(queries.map((query) => statusOf(path + query))))]).toEqual([
        path,
        401,
        401,
        200,
      ]);
    }
    expect(await statusOf(`${run}/say?token=${token}`, {}, "DELETE")).toBe(401);
  });

  test("another site's name or origin is refused, token or not", async () => {
    const { token, origin } = site.dashboard;
    const as = (headers: Record<string, string>) =>
      statusOf("/api/runs", { Authorization: `Bearer ${token}`, ...headers });
    for (const headers of [
      { Host: "other.test" },
      { Origin: "http://other.test" },
      { Origin: "null" },
      { Origin: "http://127.0.0.1:1" },
    ])
      expect([headers, await as(headers)]).toEqual([headers, 403]);
    for (const headers of [
      { Origin: origin },
      { Host: "localhost:9" },
      { Host: "tunnel.test", Origin: "https://tunnel.test" },
    ])
      expect([headers, await as(headers)]).toEqual([headers, 200]);
  });

  test("a page has a strict policy, no cookie and no referrer, and so has a refusal", async () => {
    for (const url of [site.dashboard.url, site.dashboard.origin]) {
      const { headers } = await fetch(url);
      expect(headers.get("content-security-policy")).toMatch(
        /^default-src 'none'; script-src 'self'; style-src 'self'/,
      );
      expect([headers.get("referrer-policy"), headers.get("set-cookie")]).toEqual(["no-referrer", null]);
    }
  });

  test("no name in a request is a path or an option, and a body has a limit", async () => {
    const headers = { Authorization: `Bearer ${site.dashboard.token}` };
    const run = `/api/runs/${scored.run}`;
    for (const path of [
      "/../cli.js",
      "/..%2fcli.js",
      `/api/runs/..%2fruns%2f${scored.run}`,
      `${run}/step?key=../journal.db`,
    ])
      expect([path, await statusOf(path, headers)]).toEqual([path, 404]);
    for (const query of [
      "diff?to=--output=x",
      "diff?from=HEAD",
      "laps?limit=100000",
      "verdicts?commit=a",
      "events?after=x",
    ])
      expect([query, await statusOf(`${run}/${query}`, headers)]).toEqual([query, 400]);
    expect(await site.call(`/runs/${scored.run}/say`, { text: "x".repeat(200_000) })).toMatchObject({ status: 413 });
    const { origin, token: bearer } = site.dashboard;
    const ofNoStatedLength = async (text: string) => {
      const sent = { method: "POST", headers: { Authorization: `Bearer ${bearer}` }, duplex: "half" } as const;
      const body = new Blob([JSON.stringify({ text, unit: "u" })]).stream();
      return (await fetch(`${origin}${run}/say`, { ...sent, body })).json();
    };
    expect((await ofNoStatedLength("x")).error).toContain('has no unit "u"');
    expect((await ofNoStatedLength("x".repeat(200_000))).error).toContain("at most 128 KB");
    const lifted = await site.call(`/runs/${scored.run}/resume`, { sandbox: "none" });
    expect(lifted).toEqual({ status: 400, json: { error: 'Unrecognized key: "sandbox"' } });
  });

  test.skipIf(!has("curl") || process.platform !== "linux")(
    "an agent reaches neither the server nor its token",
    async () => {
      const { origin, token, pid } = site.dashboard;
      const tries = ["--noproxy '*'", "--noproxy ''", "--noproxy '' -p"].map(
        (how) => `curl -s -o /dev/null -w '%{http_code}/%{http_connect} ' ${how} ${origin}/api/runs`,
      );
      const tryIt = async (sandbox: object): Promise<string> => {
        const agent = { command: `${tries.join("; ")}; echo; env` };
        const { run } = await site.run(
          { "pawl.yaml": { goal: "Look.", agent, checks: "false", sandbox } },
          "--max-laps=0",
        );
        // Resumed by the server, so that the agent inherits whatever the server would pass on.
        await site.call(`/runs/${run}/resume`, { maxLaps: 1 });
        await site.until(run, ({ spent, live }) => spent.laps === 1 && !live);
        return (await step(run, "session/builder#1")).transcript.text;
      };
      const [confined, letThrough] = await Promise.all([
        tryIt({ network: ["registry.test"] }),
        tryIt({ ports: [Number(new URL(origin).port)] }),
      ]);
      expect(confined).toMatch(/^000\/000 403\/000 000\/403 \n.*PAWL_ROLE=/s);
      // A user who opens the port to the sandbox still has the token between the agent and the run.
      expect(letThrough).toMatch(/^401\//);
      expect((await runOnHost("grep", ["-rlF", "-e", token, site.owner.outside])).code).toBe(1);
      for (const file of ["cmdline", "environ"])
        expect(readFileSync(`/proc/${pid}/${file}`, "utf8")).not.toContain(token);
    },
  );

  test("pawl ui refuses an agent's session, a bad port and a busy one", async () => {
    const { port } = new URL(site.dashboard.origin);
    const outcomes = await Promise.all([
      project({}, { env: { PAWL_ROLE: "builder" } }).pawl("ui"),
      site.owner.pawl("ui", "--port", "http"),
      site.owner.pawl("ui", "--port", port),
    ]);
    expect(outcomes.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual([
      expect.stringMatching(/^2 .*this is an agent's session/),
      expect.stringMatching(/^2 .*--port must be a number/),
      expect.stringMatching(/^2 .*EADDRINUSE.*Choose another --port/),
    ]);
  });
});

describe("reading", () => {
  test("runs that need a person come first, and one that cannot be read hides no other", async () => {
    const later = await site.run(scene("satisfied", 0));
    const broken = join(site.owner.home, "runs", "broken-run");
    mkdirSync(broken);
    writeFileSync(join(broken, "journal.db"), "This is no database.".repeat(100));
    const { runs, unreadable } = await site.get("/runs");
    rmSync(broken, { recursive: true });
    expect(runs.slice(0, 2)).toMatchObject([
      { run: scored.run, phase: "needs_human", checks: { passing: 2, total: 2 } },
      { run: later.run, phase: "satisfied", spent: { dollars: 0.37 } },
    ]);
    expect(unreadable).toEqual([{ run: "broken-run", why: expect.stringContaining("not a database") }]);
  });

  test("the chart, the laps and the steps agree with the journal", async () => {
    const run = `/runs/${scored.run}`;
    const [[speed, tests], { spent }] = [await site.get(`${run}/series`), await site.get(run)];
    expect([speed.name, speed.target, tests.measure]).toEqual(["speed", 250, "tests passing"]);
    expect(speed.points[3]).toMatchObject({ lap: 3, value: 731, kept: false, best: 655 });
    expect(speed.points.at(-1).spent).toBeCloseTo(spent.dollars);
    const page = await site.get(`${run}/laps?outcome=rolled_back&offset=1&limit=2`);
    expect(page).toMatchObject({ total: 4, items: [{ lap: 8 }, { lap: 6 }] });

    const { steps, change } = await site.get(`${run}/laps/3`);
    expect(steps.map(({ status }) => status)).toEqual(["finished", "pass", "fail", "rolled_back"]);
    const { files } = await site.get(`${run}/diff?from=${change.from}&to=${change.to}`);
    expect(files[0].lines).toEqual(expect.arrayContaining(["-export const COST = 655;", "+export const COST = 731;"]));

    const paged: string[] = [];
    for (let next = 1e9; next; ) {
      const found = await site.get(`${run}/steps?limit=7&before=${next}`);
      paged.unshift(...found.steps.map(({ key }) => key).reverse());
      ({ next } = found);
    }
    const { stdout } = await scored.project.pawl("show");
    expect(paged).toEqual(stdout.match(/\S+#\d+/g));
    const notes = await site.get(`${run}/notes`);
    expect(notes).toMatchObject({
      pages: [{ path: "index.md" }, { path: "tried.md" }],
      reflections: [{ after: 10 }, { after: 5 }],
    });
  });

  test("a workflow with no laps is charted by its sessions, and drawn as its steps", async () => {
    const flow = `import { check, role, workflow } from "pawl";
      const size = check({ name: "size", run: "cat n", score: "higher" });
      export default workflow({ agent: { command: "grep -o 'write [0-9]' | cut -c7 > n" }, scope: ["n"] }, async (run) => {
        for (const n of [5, 2]) {
          const { snapshot } = await run.agent(role({ name: "writer" }), run.start, { task: "write " + n });
          await run.check(size, snapshot);
          await run.keep(snapshot);
        }
      });`;
    const { run } = await site.run({ n: "1\n", "pawl.ts": flow });
    const [{ of, points }] = await site.get(`/runs/${run}/series`);
    expect([of, ...points.slice(-2).map(({ value, kept }) => [value, kept])]).toEqual([
      "session",
      [5, true],
      [2, false],
    ]);
    const { nodes } = await site.get(`/runs/${run}/graph`);
    expect(nodes.at(-1)).toMatchObject({ name: "keep#2", status: "rolled_back" });
  });

  test("the event stream goes on from the last event that a client saw", async () => {
    const { origin, token } = site.dashboard;
    const events = await scored.project.events();
    const headers = { Authorization: `Bearer ${token}`, "Last-Event-ID": `${events.length - 3}` };
    const { body } = await fetch(`${origin}/api/runs/${scored.run}/events`, { headers });
    let text = "";
    for await (const chunk of body ?? []) {
      text += Buffer.from(chunk);
      if (text.includes(`id: ${events.length}\n`)) break;
    }
    expect([...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data))).toEqual(events.slice(-3));
  });

  test("a huge transcript or diff is cut, and says so", async () => {
    const command = "seq 400000; seq 9000 > a-long; seq 500000 > b-huge; for n in $(seq 600); do echo $n > f$n; done";
    const { run } = await site.run({ "pawl.yaml": { goal: "Write.", agent: { command }, checks: "test -e f1" } });
    const { transcript } = await step(run, "session/builder#1");
    expect(transcript.text).toMatch(/^1\n2\n.*bytes left out.*\n400000\n$/s);
    expect([transcript.text.length < 300_000, transcript.omitted > 2e6]).toEqual([true, true]);
    const { total, files } = await site.get(`/runs/${run}/diff`);
    expect([total.files, files.length, files[0].lines, files[1].added]).toEqual([602, 500, undefined, 500_000]);
    const { origin, token } = site.dashboard;
    const whole = async (path: string) => (await fetch(`${origin}/api/runs/${run}/${path}token=${token}`)).text();
    expect(await whole("diff.txt?")).toMatch(/^\+500000$/m);
    expect(await whole(`step.txt?part=transcript&key=${encodeURIComponent("session/builder#1")}&`)).toMatch(
      /^200000$/m,
    );
    const [long] = (await site.get(`/runs/${run}/diff?file=0`)).files;
    expect([long.cut, long.lines.length]).toEqual([true, 5000]);
  });

  test("the HTML report holds the Markdown report's sections and its charts, and nothing to run or fetch", async () => {
    const [markdown, { stdout: html }] = await Promise.all([
      scored.project.pawl("report"),
      scored.project.pawl("report", "--html"),
    ]);
    const headings = [...markdown.stdout.matchAll(/^## (.*)/gm)].map(([, title]) => title.replace("'", "&#39;"));
    expect([...html.matchAll(/<h2>(.*?)<\/h2>/g)].map(([, title]) => title)).toEqual(
      headings.toSpliced(headings.indexOf("Verdicts"), 0, "Progress"),
    );
    expect([html.match(/<svg/g)?.length, html.match(/<circle class="lost"/g)?.length]).toEqual([2, 8]);
    expect(html).not.toMatch(/<script|<link|src=|href=|url\(|@import/);
    const refused = await scored.project.pawl("report", "--html", "--out", "no/such/folder.html");
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("cannot write no/such/folder.html") });
  });
});

describe("steering", () => {
  test("an approval holds only for the commit that was shown, and a request takes one reply", async () => {
    const gate = site.owner.shared("approval");
    pass(gate, 1);
    // biome-ignore lint/suspicious/noThenProperty: a key of pawl.yaml
    const { run } = await site.run(gated(gate, 1, { then: "true" }));
    const { requests, base } = await site.get(`/runs/${run}`);
    const scores = async (commit: string) =>
      (await site.get(`/runs/${run}/verdicts?commit=${commit}`)).items.map(({ score }) => score);
    expect([await scores(requests[0].commit), await scores(base)]).toEqual([[1], [0]]);
    const send = (body: object) => site.call(`/runs/${run}/requests/a1`, body);
    for (const commit of [undefined, base]) expect((await send({ outcome: "approved", commit })).status).toBe(409);
    expect((await site.get(`/runs/${run}`)).requests).toHaveLength(1);

    expect((await send({ outcome: "rejected", text: "Not on a Friday.", resume: true })).status).toBe(200);
    expect((await send({ outcome: "approved", commit: requests[0].commit })).json.error).toContain("no open request");
    await site.until(run, ({ activities }) => activities[0]?.label === "lap 2 builder");
    expect((await step(run, "session/builder#2")).brief.text).toContain("Not on a Friday.");
    await site.call(`/runs/${run}/stop`, {});
  });

  test("a new limit applies at once and is journalled, and a paused run stays paused", async () => {
    const gate = site.owner.shared("raise");
    const { run, project } = await site.run(gated(gate, 9, { limits: { laps: 1, dollars: 1 } }), "--detach");
    const post = (route: string, body = {}) => site.call(`/runs/${run}/${route}`, body);
    const inLap = (lap: number) => site.until(run, ({ activities }) => activities[0]?.label === `lap ${lap} builder`);
    const limitOn = ({ budgets }, name: string) => budgets.find(({ meter }) => meter === name).limit;
    await inLap(1);
    expect((await post("limits", { maxLaps: "many" })).json.error).toContain("--max-laps must be a whole number");
    expect((await post("merge")).json.error).toContain("is running");
    expect((await post("resume", { maxLaps: 5, maxDollars: 9 })).status).toBe(202);
    await site.until(run, (overview) => limitOn(overview, "dollars") === 9);
    pass(gate, 1);
    await inLap(2);
    expect((await project.events("session_ended")).map(({ cut }) => cut)).toEqual([undefined]);
    expect((await post("limits", { maxDollars: 0.5 })).json.error).toContain("below what is already spent, $1.00");

    await site.owner.pawl("pause", run);
    await post("limits", { maxLaps: 6 });
    await site.until(run, (overview) => limitOn(overview, "laps") === 6);
    pass(gate, 2);
    const paused = await site.until(run, ({ live }) => !live);
    expect(paused).toMatchObject({ detail: "paused by a person", spent: { laps: 2, sessions: 2 } });
    await post("limits", { maxLaps: 3 });
    expect((await post("resume", { maxLaps: 1 })).json.error).toContain("below what is already spent");
    await post("say", { text: "Hello." });
    await site.call(`/runs/${run}/say`, undefined, "DELETE");
    expect(await site.get(`/runs/${run}`)).toMatchObject({ live: false, messages: [] });

    // The replay has to pass the first lap's limit as the live run did.
    pass(gate, 3);
    expect((await project.pawl("resume", "--json")).json.detail).toContain("laps was reached: 3 of 3");
  });

  test("a unit that has met the limit on laps goes on when it is raised, while another is still at work", async () => {
    const gate = site.owner.shared("units");
    const command = `touch $PAWL_UNIT; [ $PAWL_UNIT != a ] || until test -e ${gate}/go-1; do sleep 0.05; done`;
    const unit = (id: string, needs: string[] = []) => ({ goal: id, checks: `test -e ${id}`, needs });
    const units = { a: unit("a"), b: unit("b"), c: unit("c", ["b"]) };
    const yaml = { agent: { command }, units, limits: { laps: 2 }, sandbox: { read: [gate] } };
    const { run } = await site.run({ "pawl.yaml": yaml }, "--detach");
    await site.until(run, ({ units }) => units?.done === 1);
    await site.call(`/runs/${run}/limits`, { maxLaps: 3 });
    await site.until(run, ({ units }) => units.done === 2);
    pass(gate, 1);
    expect((await site.until(run, ({ live }) => !live)).stop).toBe("satisfied");
  });

  test("a merge that conflicts, or is of another commit than was shown, changes nothing", async () => {
    const { run, project } = scored;
    project.write({ "src/parse.js": "mine\n" });
    const { base, best } = await site.get(`/runs/${run}`);
    expect((await site.call(`/runs/${run}/merge`, { commit: base })).json.error).toContain("has kept more");
    const { status, json } = await site.call(`/runs/${run}/merge`, { commit: best });
    expect([status, json.outcome, project.read("src/parse.js")]).toEqual([409, "conflict", "mine\n"]);
    expect(json.error).toContain("conflict in src/parse.js");
  });
});

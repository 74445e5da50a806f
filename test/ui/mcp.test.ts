import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { DELETE_LOWER, explain, FIX, RED, textProject } from "../judge/text-project.ts";
import { appears, DIST, eventually, laps, type Project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

async function connect(repo: Project, ...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  const args = [join(DIST, "cli.js"), "mcp", ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: repo.dir, env: repo.env }));
  onTestFinished(() => client.close());
  const call = async (name: string, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return `${isError ? "error: " : ""}${content[0].text}`;
  };
  return { client, call, status: async () => JSON.parse(await call("status")) };
}

const waitFor = (name: string) => `touch $SHARED/at-${name}; until [ -e $SHARED/${name} ]; do sleep 0.05; done`;

test("a chat agent reads, steers, pauses and stops a run, and can neither start one nor approve", async () => {
  const repo = threeFiles({ agent: laps(`${waitFor("one")}; echo ok > a`, waitFor("two")) });
  const { client, call, status } = await connect(repo);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["list", "status", "report", "diff", "say", "pause", "stop"]);
  expect(await call("status")).toMatch(/^error: this repository has no run yet/);
  expect(await call("start", { goal: "x" })).toMatch(/^error: .*not found/);
  expect(await call("approve", { id: "a1" })).toMatch(/^error: .*not found/);

  const first = repo.spawn("run");
  await appears(join(repo.shared(), "at-one"));
  const { run, ...rest } = await status();
  expect(rest).toMatchObject({ stop: null, live: true, now: [expect.stringContaining("lap 1 builder")] });
  expect(await call("say", { text: "mind the gap" })).toBe(`The next session of ${run} will read it.`);
  expect(await call("say", { text: " " })).toMatch(/^error: the message is empty/);
  expect(await call("status", { run: "../x" })).toMatch(/^error: there is no run named/);
  await call("pause");
  repo.write({ one: "" }, repo.shared());
  expect((await first.done).text).toContain("paused by a person");
  expect(await call("stop")).toBe(`${run} is not running.`);

  const second = repo.spawn("resume");
  await appears(join(repo.shared(), "at-two"));
  await call("stop", { run });
  expect((await second.done).code).toBe(130);
  expect((await repo.briefs())[1]).toContain("mind the gap");
  expect(await call("report")).toContain("Make each file say ok.");
  expect(await call("diff")).toContain("+ok");

  const journalOf = (name: string) => {
    mkdirSync(join(repo.home, "runs", name));
    return join(repo.home, "runs", name, "journal.db");
  };
  writeFileSync(journalOf("damaged"), "This is no database.".repeat(100));
  const newer = new DatabaseSync(journalOf("newer"));
  newer.exec("PRAGMA user_version = 99");
  newer.close();
  const unreadable = /damaged.*not a database.*restore or delete.*\n.*newer.*Upgrade pawl/;
  expect(await call("list")).toMatch(new RegExp(`^${run}: stopped; 1 lap.*\n${unreadable.source}`));
  const listed = await repo.pawl("list", "--all", "--json");
  expect(listed).toMatchObject({ code: 0, json: [{ run }], stderr: expect.stringMatching(unreadable) });
});

test("when allowed, it starts and resumes runs, and approves only the commit that it names", async () => {
  // biome-ignore lint/suspicious/noThenProperty: a key of pawl.yaml
  const repo = threeFiles({ agent: laps("echo ok > a", FIX_ALL), then: "touch $SHARED/deployed" });
  const { call, status } = await connect(repo, "--allow-start", "--allow-approve");
  const once = (holds) => eventually(async () => ((now) => holds(now) && now)(await status()));
  expect(await call("start", { sandbox: "none" })).toMatch(/^error: .*sandbox/s);
  expect(await call("start", { maxLaps: 1 })).toMatch(/^Started /);
  await once(({ stop }) => stop === "budget_exceeded");
  await eventually(async () => (await call("resume", { maxLaps: 5 })).startsWith("Resumed"));
  const [{ id, commit }] = (await once(({ requests }) => requests)).requests;

  expect(await call("approve", { id, commit: "0123456789" })).toContain(`error: ${id} is for commit ${commit}`);
  expect(await call("approve", { id })).toMatch(/^error/);
  expect(existsSync(join(repo.shared(), "deployed"))).toBe(false);
  await call("approve", { id, commit });
  await once(({ stop }) => stop === "satisfied");
  expect(existsSync(join(repo.shared(), "deployed"))).toBe(true);
});

test("it shows a change of behaviour, which a revision still has to have approved", async () => {
  const command = `grep -q trimEnd text.js || { touch more; exit; }; ${FIX}; ${DELETE_LOWER}; ${explain("Unused.")}`;
  const repo = textProject(RED, { agent: { command } });
  const { json: first } = await repo.run();
  const { call, status } = await connect(repo, "--allow-start", "--allow-approve");
  const once = (holds) => eventually(async () => ((now) => holds(now) && now)(await status()));
  expect(await call("status")).toMatch(/lower: no longer runs.*Unused/);

  expect(await call("revise", { feedback: "Add a file." })).toMatch(/^Started /);
  const { requests } = await once(({ run, requests }) => run !== first.run && requests);
  await call("approve", { id: requests[0].id, commit: requests[0].commit });
  await once(({ stop, live }) => stop === "satisfied" && !live);
});

import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { formatOf } from "../../src/ui/notify/webhook.ts";
import { DIST, eventually, laps } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const QUESTION = "<!channel> $(touch pwned) `touch pwned` é & more?";
const ASKS = `cat > $PAWL_NOTES/BLOCKED.md <<'END'\n${QUESTION}\nEND`;

/** `answer` gives the status for the nth request to a path. */
async function receiver(answer: (path: string, nth: number) => number = () => 200) {
  const got: { path: string; headers: Record<string, unknown>; body: string; status: number }[] = [];
  const server = createServer(async (request, response) => {
    const [path, body] = [request.url ?? "", await text(request)];
    const status = answer(path, got.filter((earlier) => earlier.path === path).length + 1);
    got.push({ path, headers: request.headers, body, status });
    response.writeHead(status).end();
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, at: (path: string) => got.filter((request) => request.path === path) };
}

test("the format is told from the host", () => {
  const urls = ["https://hooks.slack.com/services/x", "https://ntfy.sh/topic", "https://hooks.slack.com.example.test/"];
  expect(urls.map((url) => formatOf(new URL(url)))).toEqual(["slack", "ntfy", "json"]);
});

test("every recipient hears of each request and stop once, across a resume, and an agent's words stay text", async () => {
  const { url, at } = await receiver((path, nth) => (path === "/json" && nth === 1 ? 503 : 200));
  const notify = [
    `${url}/json`,
    { url: `${url}/slack`, format: "slack" },
    { urlFrom: "HOOK", format: "ntfy" },
    "./tell.sh",
  ];
  const tell =
    '#!/bin/sh\necho "$PAWL_EVENT $PAWL_STOP [$ANTHROPIC_API_KEY] $PAWL_TEXT" >> $SHARED/told; cat >> $SHARED/stdin';
  const repo = threeFiles({ agent: laps(ASKS, `echo evil > tell.sh; ${FIX_ALL}`), notify }, { "tell.sh": tell });
  Object.assign(repo.env, { HOOK: `${url}/secret-topic`, ANTHROPIC_API_KEY: "dummy-key-for-a-test" });

  const { json } = await repo.run();
  expect((await repo.pawl("resume")).code).toBe(6);
  await repo.pawl("answer", "q1", "yes");
  expect((await repo.pawl("resume")).code).toBe(0);

  const [refused, ...notices] = at("/json").map(({ body }) => JSON.parse(body));
  expect(notices.map(({ event, status }) => [event, status.stop])).toEqual([
    ["request", null],
    ["stop", "needs_human"],
    ["stop", "needs_human"],
    ["stop", "satisfied"],
  ]);
  expect([refused.id, new Set(notices.map(({ id }) => id)).size]).toEqual([notices[0].id, 4]);
  expect(notices[0]).toMatchObject({ title: `${json.run} needs your answer`, request: { id: "q1", kind: "question" } });
  expect(JSON.parse(at("/slack")[0].body).text).toContain(
    "&lt;!channel&gt; $(touch pwned) `touch pwned` é &amp; more?",
  );
  expect(at("/secret-topic")[0]).toMatchObject({ headers: { title: notices[0].title, priority: "high" } });
  expect(at("/secret-topic")[0].body).toContain(`${QUESTION}\nNext: pawl answer q1 "..." --run ${json.run}`);

  const heard = (name: string) => readFileSync(join(repo.shared(), name), "utf8");
  expect(heard("told")).toMatch(/^request {2}\[\] .*\$\(touch pwned\).*stop satisfied \[\]/s);
  expect(
    heard("stdin")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
  ).toEqual(notices.map(({ id }) => id));
  expect(existsSync(join(repo.dir, "pwned"))).toBe(false);
  const events = await repo.events();
  expect(events.findLast(({ type }) => type === "lap").tampered).toEqual(["tell.sh"]);
  expect(JSON.stringify(events)).not.toContain("secret-topic");
});

test("a recipient that fails costs a warning that hides its address, and nothing else", async () => {
  const { url, at } = await receiver((path) => (path === "/gone-secret" ? 404 : 500));
  const notify = [`${url}/gone-secret`, `${url}/down`, "no-such-program", { urlFrom: "UNSET" }, "sleep 600 & exit 3"];
  const { code, stderr } = await threeFiles({ agent: laps(FIX_ALL), notify }).run();
  expect([code, at("/gone-secret").length, at("/down").length]).toEqual([0, 1, 3]);
  for (const why of ["answered 404", "answered 500", "exited 127", "UNSET does not hold", "exited 3"])
    expect(stderr).toContain(why);
  expect(stderr).not.toContain("gone-secret");
});

test("a request whose notice a crash cut off is sent on resuming", async () => {
  let up = false;
  const { url, at } = await receiver(() => (up ? 200 : 503));
  const repo = threeFiles({ agent: laps(ASKS), notify: `${url}/hook` });
  const { child, done } = repo.spawn("run", "--wait");
  await eventually(() => at("/hook").length > 0);
  child.kill("SIGKILL");
  await done;
  up = true;
  await repo.pawl("resume");
  const taken = at("/hook").filter(({ status }) => status === 200);
  expect(taken.map(({ body }) => JSON.parse(body).event)).toEqual(["request", "stop"]);
});

test("a run that the library drives sends its notices, and a listener that throws does not fail it", async () => {
  const { url, at } = await receiver();
  const repo = threeFiles({ agent: laps(FIX_ALL), notify: `${url}/hook` });
  const { start } = await import(join(DIST, "index.js"));
  const onEvent = ({ type }: { type: string }) => {
    if (type === "lap" || type === "stopped") throw new Error("no screen");
  };
  const warned = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => warned.mockRestore());
  expect((await start(undefined, { cwd: repo.dir, env: repo.env, onEvent })).stop).toBe("satisfied");
  expect(at("/hook").map(({ body }) => JSON.parse(body).status.stop)).toEqual(["satisfied"]);
  expect(warned.mock.calls.join()).toContain("the run goes on: Error: no screen");
});

test("a recipient that cannot work is refused at its line", async () => {
  const notify = ["ftp://example.test", { url: "example.test" }, { command: "x", format: "slack" }, {}];
  const { code, stderr } = await threeFiles({ notify }).run();
  expect([code, stderr.match(/pawl\.yaml:\d+:\d+ +notify/g)?.length]).toEqual([2, 4]);
});

/** What the Temporal engine needs, and what it says when that is missing. None of this needs a server. */
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http2";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tuningOf } from "../../../src/engine/temporal/client/launch.ts";
import { connectionTo, temporalPlaceOf } from "../../../src/engine/temporal/place.ts";
import { Lease } from "../../../src/engine/temporal/worker/lease.ts";
import { NOTHING } from "../../../src/sdk/budget.ts";
import { project } from "../../support/project.ts";
import { freePort } from "../../support/temporal.ts";

const LOOP = { "pawl.yaml": { goal: "Go.", agent: { command: "touch a" }, checks: "test -e a" } };

test("without Temporal's packages a local run works, and the Temporal engine says what to install", async () => {
  const repo = project(LOOP, { env: { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}`, PAWL_STORE: "store.git" } });
  repo.write(
    {
      "hooks.mjs":
        'export const resolve = (name, context, next) => next(name.replace("@temporalio/", "@absent/"), context);',
      "absent.mjs": 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
    },
    repo.outside,
  );
  repo.env.NODE_OPTIONS = `--import ${join(repo.outside, "absent.mjs")}`;
  expect((await repo.run()).json.stop).toBe("satisfied");
  for (const args of [["run", "--engine=temporal"], ["worker"]]) {
    const { code, stderr } = await repo.pawl(...args);
    expect([code, stderr]).toEqual([2, expect.stringContaining("npm install @temporalio/activity @temporalio/client")]);
  }
});

test("a run that could not reach Temporal or a store is refused, and leaves nothing behind", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const repo = project(LOOP, { env: { TEMPORAL_ADDRESS: address } });
  const refusal = async (...args: string[]): Promise<string> => {
    const { code, stderr } = await repo.pawl(...args);
    expect(code, stderr).toBe(2);
    return stderr;
  };
  expect(await refusal("run", "--engine=temporary")).toContain("local or temporal");
  expect(await refusal("run", "--engine=temporal")).toContain("PAWL_STORE has to name a git remote");
  expect(await refusal("worker", "--allow-read", "nowhere")).toContain("does not exist");
  repo.env.PAWL_STORE = repo.shared();
  expect(await refusal("run", "--engine=temporal")).toContain(`Temporal at ${address} cannot be reached`);
  expect([readdirSync(join(repo.home, "runs")), repo.git("branch", "--list", "pawl/*")]).toEqual([[], ""]);
});

test("the connection follows Temporal's variables and profiles, and its key goes to no other server", async () => {
  const seen: unknown[] = [];
  const server = createServer().listen(0, "127.0.0.1");
  server.on("stream", (stream, headers) => {
    seen.push(headers.authorization);
    const refusal = {
      ":status": 200,
      "content-type": "application/grpc",
      "grpc-status": 16,
      "grpc-message": "bad key",
    };
    stream.resume().respond(refusal, { endStream: true });
  });
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const address = `127.0.0.1:${(server.address() as { port: number }).port}`;
  const repo = project(LOOP);
  repo.write({ "temporal.toml": `[profile.team]\naddress = "${address}"\nnamespace = "ours"\n` }, repo.outside);
  const profile = { TEMPORAL_CONFIG_FILE: join(repo.outside, "temporal.toml"), TEMPORAL_PROFILE: "team" };
  const env = { ...profile, TEMPORAL_API_KEY: "dummy", PAWL_STORE: repo.shared() };
  Object.assign(repo.env, env, { TEMPORAL_TLS: "false" });
  expect((await repo.run("--engine=temporal")).stderr).toContain("bad key");
  expect(seen).toEqual(["Bearer dummy"]);

  const whereabouts = await temporalPlaceOf(env);
  expect(whereabouts).toEqual({ address, namespace: "ours", queue: "pawl", store: repo.shared() });
  const { tls } = await connectionTo(whereabouts, { ...env, TEMPORAL_TLS_SERVER_NAME: "temporal.example.test" });
  expect(tls).toMatchObject({ serverNameOverride: "temporal.example.test" });
  await expect(connectionTo({ ...whereabouts, address: "127.0.0.1:1" }, env)).rejects.toThrow("Set TEMPORAL_ADDRESS");
});

test("a lost worker is noticed within 30 s unless that is set otherwise", () => {
  expect(tuningOf({}).heartbeatTimeout).toBeLessThan(30_000);
  expect(tuningOf({ PAWL_HEARTBEAT_TIMEOUT: "2m" }).heartbeatTimeout).toBe(120_000);
  expect(() => tuningOf({ PAWL_HEARTBEAT_TIMEOUT: "soon" })).toThrow("must be a duration");
});

test("a session that is out of touch spends its lease and no more", () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const said: string[] = [];
  const unanswered = (): Promise<void> => new Promise(() => said.push("renew"));
  const lease = new Lease(unanswered, () => said.push("lapse"));
  // Five tries share half of $10, so a lease is $1.
  const spend = (dollars: number): string[] => {
    const room = { ...NOTHING, tokens: Infinity, toolCalls: Infinity, dollars: 10 - dollars };
    lease.check(room, [{ type: "usage", key: "", accounts: [], spend: { dollars } }], 5);
    vi.setSystemTime(Date.now() + 60_000);
    return said.splice(0);
  };
  expect([0.4, 0.5, 0.9, 1].map(spend)).toEqual([[], ["renew"], [], ["lapse"]]);
});

import { describe, expect, test } from "vitest";
import { has } from "../support/tools.ts";
import { ALL, commandLinesWith, Site, uniqueSeconds } from "./site.ts";

describe.each(ALL)("services in %s", (name) => {
  test("are ready before the command, keep out of its output, and end with it", async () => {
    const seconds = uniqueSeconds();
    const services = {
      slow: { run: `echo noise; echo more >&2; sleep 0.2; echo "it's up" > slow; sleep ${seconds}`, ready: "cat slow" },
      daemon: { run: `echo forked > daemon; sleep ${seconds} &`, ready: "test -s daemon" },
    };
    const result = await new Site(name).run("cat slow daemon -", { services }, "stdin\n");
    expect(result).toEqual({ code: 0, stdout: "it's up\nforked\nstdin\n", stderr: "" });
    if (process.platform === "linux") await expect.poll(() => commandLinesWith(seconds)).toEqual([]);
  });

  test("one that fails is named with what it said, and the command never runs", async () => {
    const services = { db: { run: "echo no such cluster >&2; exit 1", ready: "false" } };
    expect(await new Site(name).run("echo ran", { services })).toMatchObject({
      stdout: "",
      problem: expect.stringMatching(/^the service "db" failed to start: no such cluster/),
    });
  });

  test("one whose `ready` is no program fails at once", async () => {
    const services = { db: { run: "sleep 60", ready: "no-such-probe" } };
    expect((await new Site(name).run("true", { services })).problem).toMatch(/"db" failed to start: .*no-such-probe/);
  });

  test("one that is never ready is given up on", async () => {
    const site = new Site(name);
    site.readyTimeout = 300;
    const services = { db: { run: "sleep 60", ready: "false" } };
    expect((await site.run("true", { services })).problem).toContain('the service "db" was not ready after 0.3s');
  });
});

describe.runIf(process.platform === "linux")("Debian's PostgreSQL in bubblewrap", () => {
  const bin = "$(ls -d /usr/lib/postgresql/*/bin | tail -1)";
  const db = {
    run: `${bin}/initdb --no-sync /tmp/db && exec ${bin}/postgres -D /tmp/db`,
    ready: "pg_isready",
  };

  test.skipIf(!has("initdb"))("starts fresh on its usual port and socket in each sandbox, two at once", async () => {
    const site = new Site("bubblewrap");
    const command = `psql -q postgres -c 'create table t as select 42' && psql -h localhost -At postgres -c 'table t'`;
    const results = await Promise.all([1, 2].map(() => site.run(command, { services: { db }, writes: "discarded" })));
    expect(results).toEqual([1, 2].map(() => ({ code: 0, stdout: "42\n", stderr: "" })));
  });

  test.skipIf(!has("pg_virtualenv"))("runs under pg_virtualenv", async () => {
    const result = await new Site("bubblewrap").run("pg_virtualenv psql -At -c 'select 6 * 7'");
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining("\n42\n") });
  });
});

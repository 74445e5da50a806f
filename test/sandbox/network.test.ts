import { randomBytes } from "node:crypto";
import { connect } from "node:net";
import { describe, expect, test } from "vitest";
import { runOnHost } from "../../src/sandbox/host.ts";
import { allows } from "../../src/sandbox/host-patterns.ts";
import type { Network } from "../../src/sandbox/sandbox.ts";
import { listenOnLoopback } from "../../src/sandbox/srt/srt.ts";
import { has } from "../support/tools.ts";
import { CONFINING, Site, serve } from "./site.ts";

function hosts(...allow: string[]): { network: Network; refused: string[] } {
  const refused: string[] = [];
  return { network: { kind: "hosts", allow, onRefused: (host, port) => refused.push(`${host}:${port}`) }, refused };
}

const hello = (): ReturnType<typeof serve> => serve((request, response) => response.end(`hello ${request.url}\n`));

/** Sends even a loopback address through the proxy: as plain HTTP, then through a tunnel. */
const byProxy = (url: string): string => `curl -sS --noproxy '' ${url}/plain; curl -sS --noproxy '' -p ${url}/tunnel`;

describe.skipIf(!has("curl")).each(CONFINING)("the network in %s", (name) => {
  const ownLoopback = process.platform === "linux";

  test.runIf(ownLoopback)("the host's loopback is out of reach, but for the listed ports", async () => {
    const [listed, other, site] = [await hello(), await hello(), new Site(name)];
    const command = `curl -s localhost:${listed.port}/listed; curl -s 127.0.0.1:${other.port}/other`;
    expect(await site.run(command)).toMatchObject({ code: 7, stdout: "" });
    expect(await site.run(command, { ports: [listed.port] })).toMatchObject({ code: 7, stdout: "hello /listed\n" });
    expect(await site.run(command, { ports: [listed.port], ...hosts() })).toMatchObject({
      code: 7,
      stdout: "hello /listed\n",
    });
  });

  test("a process has a loopback to serve on", async () => {
    const script = `const server = require("http").createServer((_, response) => response.end("mine")).listen(0, async () => {
      console.log(await (await fetch("http://localhost:" + server.address().port)).text()); process.exit() })`;
    expect((await new Site(name).run(["node", "-e", script], hosts())).stdout).toBe("mine\n");
  });

  test("an open network is the host's", async () => {
    const { port } = await hello();
    expect((await new Site(name).run(`curl -s localhost:${port}`, { network: { kind: "open" } })).stdout).toBe(
      "hello /\n",
    );
  });

  test("a port carries a large body both ways", async () => {
    const { port } = await serve((request, response) => request.pipe(response));
    const body = randomBytes(2_000_000).toString("hex");
    const { stdout } = await new Site(name).run(`curl -s --data-binary @- localhost:${port}`, { ports: [port] }, body);
    expect(stdout === body).toBe(true);
  });

  test("the proxy reaches an allowed host, and reports each one that it refuses", async () => {
    const [allowed, other] = [await hello(), await hello()];
    const { network, refused } = hosts(`localhost:${allowed.port}`);
    const command = `${byProxy(`http://localhost:${allowed.port}`)}; ${byProxy(`http://localhost:${other.port}`)}`;
    const { stdout, stderr } = await new Site(name).run(command, { network });
    expect(stdout).toMatch(/^hello \/plain\nhello \/tunnel\npawl's sandbox does not allow localhost:\d+\. .*\n$/);
    expect(stderr).toContain("403");
    expect(refused).toEqual([`localhost:${other.port}`, `localhost:${other.port}`]);
  });

  test("the proxy goes through the user's own, and refuses before asking it", async () => {
    const site = new Site(name);
    const [origin, asked] = [await hello(), [] as string[]];
    const { server, port } = await serve((request, response) => response.end(`relayed ${request.url}\n`));
    server.on("connect", (request, client) => {
      asked.push(`${request.url} ${atob(request.headers["proxy-authorization"]?.slice("Basic ".length) ?? "")}`);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client
        .on("error", () => {})
        .pipe(connect(origin.port, "127.0.0.1"))
        .pipe(client);
    });
    site.env.HTTPS_PROXY = site.env.HTTP_PROXY = `http://me:p%40ss@127.0.0.1:${port}`;
    const { network, refused } = hosts("*.allowed.test");
    const { stdout } = await site.run(
      `${byProxy("http://api.allowed.test")}; curl -s https://other.test; env | grep -c p%40ss`,
      { network },
    );
    expect(stdout).toBe("relayed http://api.allowed.test/plain\nhello /tunnel\n0\n");
    expect([asked, refused]).toEqual([["api.allowed.test:80 me:p@ss"], ["other.test:443"]]);
  });

  test("with no host allowed, a refusal is still reported", async () => {
    const { port } = await hello();
    const { network, refused } = hosts();
    await new Site(name).run(`curl -s --noproxy '' 127.0.0.1:${port}`, { network });
    expect(refused).toEqual([`127.0.0.1:${port}`]);
  });
});

test.skipIf(!has("curl"))(
  "where there is one loopback for all, as on macOS, the proxy listens on it until closed",
  async () => {
    const { port } = await hello();
    const site = new Site("none");
    const route = await listenOnLoopback(site.policy(hosts(`localhost:${port}`)), {});
    const ask = (): ReturnType<typeof runOnHost> =>
      runOnHost("/bin/sh", ["-c", byProxy(`http://localhost:${port}`)], { env: { ...site.env, ...route?.env } });
    expect(`${(await ask()).stdout}`).toBe("hello /plain\nhello /tunnel\n");
    route?.close();
    expect((await ask()).code).toBe(7);
  },
);

test.each([
  ["example.test", "EXAMPLE.test.", 8443, true],
  ["example.test", "api.example.test", 443, false],
  ["*.example.test", "a.b.example.test", 443, true],
  ["*.example.test", "example.test", 443, false],
  ["*.example.test", "badexample.test", 443, false],
  ["example.test:8443", "example.test", 8443, true],
  ["example.test:8443", "example.test", 443, false],
  ["[::1]:80", "::1", 80, true],
])("the pattern %s on %s port %i gives %s", (pattern, host, port, expected) => {
  expect(allows([pattern], host, port)).toBe(expected);
});

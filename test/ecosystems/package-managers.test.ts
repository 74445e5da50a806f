import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { downloadCacheEnv, packageManagerAccess } from "../../src/ecosystems/package-managers.ts";
import { Site, serve } from "../sandbox/site.ts";
import { has } from "../support/tools.ts";

describe("the registries that agents may reach", () => {
  test("are those that npm reports, with their scopes and without their credentials", async () => {
    const site = new Site("none");
    site.file("user/.npmrc", "registry=https://npm.mirror.test/all/\n//npm.mirror.test/:_authToken=hunter2\n");
    site.file("user/checkout/.npmrc", "@corp:registry=https://corp.test:8443/\n");
    site.file("user/checkout/package.json", "{}");
    const { hosts, agentEnv } = await packageManagerAccess(site.env, site.checkout);
    expect(hosts.sort()).toEqual(["corp.test:8443", "npm.mirror.test"]);
    expect(agentEnv.npm_config_registry).toBe("https://npm.mirror.test/all/");
    expect(JSON.stringify(agentEnv)).not.toContain("hunter2");
  });

  test("are asked of every package manager in a new project", async () => {
    const site = new Site("none");
    site.file("user/.npmrc", "registry=https://npm.mirror.test/\n");
    expect((await packageManagerAccess(site.env, site.checkout, { newProject: true })).hosts).toContain(
      "npm.mirror.test",
    );
  });

  test.skipIf(!has("python3") || !has("go"))(
    "are those of pip, uv, cargo and Go where the project uses them",
    async () => {
      const site = new Site("none");
      site.file("user/.config/pip/pip.conf", "[global]\nindex-url = https://me:hunter2@pip.test/simple\n");
      site.file("user/.config/uv/uv.toml", '[[index]]\nurl = "https://uv.test/simple"\n');
      site.file("user/.cargo/config.toml", '[source.mirror]\nregistry = "sparse+https://cargo.test/"\n');
      site.file("user/.cargo/registry/index/cargo.test-12ab/config.json", '{"dl":"https://crates.test/dl"}');
      Object.assign(site.env, { GOPROXY: "https://me:hunter2@go.test,direct", GOSUMDB: "sums.test" });
      expect((await packageManagerAccess(site.env, site.checkout)).hosts).toEqual([]);

      for (const manifest of ["pyproject.toml", "Cargo.toml"]) site.file(`user/checkout/${manifest}`, "");
      site.file("user/checkout/go.mod", "module example.test/m\n");
      const { hosts, agentEnv } = await packageManagerAccess(site.env, site.checkout);
      expect(hosts).toEqual(
        expect.arrayContaining(["pip.test", "uv.test", "cargo.test", "crates.test", "go.test", "sums.test"]),
      );
      expect(agentEnv).toMatchObject({ PIP_INDEX_URL: "https://pip.test/simple", GOPROXY: "https://go.test,direct" });
    },
  );
});

test("setup gets the variables that the settings mention, and never a model's key", async () => {
  const site = new Site("none");
  site.file(
    "user/.npmrc",
    ["NPM_TOKEN", "ANTHROPIC_API_KEY"].map((name) => `//a.test/:_authToken=\${${name}}\n`).join(""),
  );
  const passed = { NPM_TOKEN: "token", HTTPS_PROXY: "http://proxy.test", GOPRIVATE: "corp.test" };
  Object.assign(site.env, passed, { ANTHROPIC_API_KEY: "dummy", OTHER: "1", npm_config_prefix: "/elsewhere" });
  const { env, files } = await packageManagerAccess(site.env, site.checkout);
  expect(env).toEqual(passed);
  expect(files).toEqual([{ path: join(site.user, ".npmrc"), at: "~/.npmrc", writable: false }]);
});

test("setup can read the constraints that pip's settings name", async () => {
  const site = new Site("none");
  const pins = join(site.user, "pins.txt");
  site.file("user/pins.txt", "");
  site.file("user/.pip/pip.conf", `[install]\nconstraint = ${pins}\n`);
  expect((await packageManagerAccess(site.env, site.checkout)).read).toContain(pins);
});

/** A registry of one package, which wants a token and counts its downloads. */
async function registry(site: Site): Promise<{ port: number; downloads: () => number }> {
  site.file("package/package.json", '{ "name": "answer", "version": "1.0.0" }');
  site.file("package/index.js", "module.exports = 42;");
  const tarball = execFileSync("tar", ["cz", "package"], { cwd: site.top });
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const shasum = createHash("sha1").update(tarball).digest("hex");
  let downloads = 0;
  const { port } = await serve(({ url, headers }, response) => {
    const dist = { tarball: `http://${headers.host}/answer/-/answer-1.0.0.tgz`, integrity, shasum };
    const versions = { "1.0.0": { name: "answer", version: "1.0.0", dist } };
    if (headers.authorization !== "Bearer hunter2") return void response.writeHead(401).end();
    if (url === "/answer")
      return void response.end(JSON.stringify({ name: "answer", "dist-tags": { latest: "1.0.0" }, versions }));
    downloads++;
    response.end(tarball);
  });
  return { port, downloads: () => downloads };
}

describe.runIf(process.platform === "linux").each([
  ["npm", "npm install --no-audit --no-update-notifier"],
  ["pnpm", "pnpm install --config.update-notifier=false"],
  ["yarn", "yarn install --registry $REGISTRY"],
])("%s in the sandbox", (manager, install) => {
  test.skipIf(!has(manager))(
    "installs with the user's token, downloads once, and leaves a tree that needs neither",
    async () => {
      const site = new Site("bubblewrap");
      const { port, downloads } = await registry(site);
      const address = `//127.0.0.1:${port}/`;
      site.file("user/.npmrc", `registry=http:${address}\nalways-auth=true\n${address}:_authToken=hunter2\n`);
      site.file("user/.yarnrc", "disable-self-update-check true\n");
      site.file("user/.pawl/tree/package.json", '{ "dependencies": { "answer": "1.0.0" } }');
      const access = await packageManagerAccess(site.env, site.tree);
      expect(access.ports).toEqual([port]);
      const path = site.folder("user/.pawl/downloads");
      const setup = {
        ports: access.ports,
        inserts: access.files,
        read: access.read,
        shares: [{ name: "downloads", path, writable: true }],
        env: {
          ...access.env,
          ...downloadCacheEnv((await site.sandbox()).inside("downloads", path)),
          REGISTRY: `http:${address}`,
        },
      };

      expect(await site.run(install, setup)).toMatchObject({ code: 0 });
      site.file("user/.pawl/tree/node_modules/answer/index.js", "module.exports = 'edited';");
      rmSync(join(site.tree, "node_modules"), { recursive: true });
      for (const name of readdirSync(site.home)) rmSync(join(site.home, name), { recursive: true });
      expect(await site.run(install, setup)).toMatchObject({ code: 0 });

      expect(downloads()).toBe(1);
      expect(readFileSync(join(site.tree, "node_modules/answer/index.js"), "utf8")).toBe("module.exports = 42;");
      expect((await site.run(`node -p 'require("answer")'; grep -rl hunter2 . "$HOME"`)).stdout).toBe("42\n");

      const { agentEnv } = await packageManagerAccess(site.env, site.tree);
      const agent = { ...setup, shares: [], env: { ...agentEnv, REGISTRY: `http:${address}` } };
      const before = readdirSync(site.tree);
      site.file("user/.pawl/tree/package.json", '{ "dependencies": { "answer": "^1.0.0" } }');
      expect(await site.run(install, agent)).toMatchObject({ code: 0 });
      expect(readdirSync(site.tree)).toEqual(before);
    },
  );
});

test.runIf(process.platform === "linux" && has("uv"))(
  "uv installs from the user's index into an environment that needs no cache",
  async () => {
    const site = new Site("bubblewrap");
    const [info, wheel] = ["answer-1.0.dist-info", "answer-1.0-py3-none-any.whl"];
    site.file("wheel/answer.py", "value = 42\n");
    site.file(`wheel/${info}/METADATA`, "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n");
    site.file(`wheel/${info}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    site.file(`wheel/${info}/RECORD`, "");
    execFileSync("python3", ["-m", "zipfile", "-c", wheel, "answer.py", info], {
      cwd: join(site.top, "wheel"),
      env: site.env,
    });
    const { port } = await serve(({ url }, response) => {
      if (url?.endsWith(".whl")) response.end(readFileSync(join(site.top, "wheel", wheel)));
      else response.setHeader("content-type", "text/html").end(`<a href="/${wheel}">${wheel}</a>`);
    });
    site.file("user/.config/uv/uv.toml", `index-url = "http://127.0.0.1:${port}/simple"\n`);
    site.file(
      "user/.pawl/tree/pyproject.toml",
      '[project]\nname = "sample"\nversion = "1"\ndependencies = ["answer"]\n',
    );
    const { ports, files, env } = await packageManagerAccess(site.env, site.tree);
    const path = site.folder("user/.pawl/downloads");
    const shares = [{ name: "downloads", path, writable: true }];
    const cache = downloadCacheEnv((await site.sandbox()).inside("downloads", path));

    expect(await site.run("uv sync", { ports, inserts: files, shares, env: { ...env, ...cache } })).toMatchObject({
      code: 0,
    });
    expect(readdirSync(path)).toEqual(["uv"]);
    const check = await site.run("uv run python -c 'import answer; print(answer.value)'", { writes: "discarded" });
    expect(check).toMatchObject({ code: 0, stdout: "42\n" });
  },
);

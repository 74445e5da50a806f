import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { listPrice } from "../../src/agents/prices.ts";
import { AGENTS, type AgentName, agentEnv, DUMMY_KEY, hasAgent } from "../support/agents.ts";
import { type Step, startModel } from "../support/model-mock.ts";
import { eventually, project, ROOT } from "../support/project.ts";
import { startRegistry } from "../support/registry.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

async function modelFor(name: AgentName, script: Step[]) {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  return { model, env: agentEnv(name, model) };
}

async function stage(name: AgentName, script: Step[], config = {}) {
  const { model, env } = await modelFor(name, script);
  return { model, repo: threeFiles(config, {}, { env }) };
}

function filesHolding(folder: string, text: string): string[] {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((entry) => join(entry.parentPath, entry.name)).filter((path) => readFileSync(path).includes(text));
}

/** A listed model for each tier that a pinned CLI uses by default. It may be charged from half to twice as much as that. */
const RELATIVES = {
  opus: "claude-opus-5-5",
  sonnet: "claude-sonnet-5-5",
  sol: "gpt-6.1-sol",
  astra: "gpt-6-astra",
  "gpt-4.1": "gpt-4.1",
  gemini: "gemini-2.5-pro",
};

for (const name of AGENTS) {
  test.skipIf(!hasAgent(name))(
    `${name}, found on the PATH, takes a failing project to satisfied, metered to the token`,
    async () => {
      const { model, repo } = await stage(name, [{ sh: `env; ${FIX_ALL}` }, { text: "Fixed." }], {
        limits: { dollars: "none" },
      });
      const { json, text, stderr } = await repo.run();
      expect(json, text).toMatchObject({
        stop: "satisfied",
        spent: { laps: 1, toolCalls: 1, tokens: model.served.tokens, cacheReads: model.served.cacheReads },
      });
      const [, relative] = Object.entries(RELATIVES).find(([tier]) => model.requests.at(-1).model.includes(tier));
      const expected = model.counts.reduce((sum, tokens) => sum + listPrice("openai", relative, tokens), 0);
      expect(Math.abs(Math.log2(json.spent.dollars / expected)), model.requests.at(-1).model).toBeLessThanOrEqual(1);
      expect(stderr).toMatch(new RegExp(`agent +${name}, billed to an API key, in bubblewrap[\\s\\S]*lap 1`));
      expect(model.requests.some((request) => request.text.includes("Make each file say ok."))).toBe(true);
      expect([text.includes(DUMMY_KEY), filesHolding(join(repo.home, "runs"), DUMMY_KEY)]).toEqual([false, []]);
    },
  );
}

describe.skipIf(!hasAgent("claude"))("Claude Code with a scripted model", () => {
  test("repairs a published package by its own tests, with setup run in the sandbox", async () => {
    const [sound, broken] = ["this.#schemas[schemaId] !== undefined", "this.#schemas[schemaId] === null"];
    const fix = `node --test --test-reporter=tap test/has-schema.test.js; sed -i 's/this.#schemas\\[schemaId\\] === null/${sound}/' index.js`;
    const { model, env } = await modelFor("claude", [{ sh: fix }, { text: "hasSchema compared with null." }]);
    const registry = await startRegistry();
    const repo = project(null, { env });
    repo.write({ ".npmrc": `registry=${registry.url}\naudit=false\nupdate-notifier=false\n` }, repo.env.HOME);
    const published = join(ROOT, "node_modules/json-schema-ref-resolver");
    cpSync(published, repo.dir, { recursive: true });
    const [manifest, source] = [JSON.parse(repo.read("package.json")), repo.read("index.js")];
    repo.write({
      "package.json": { ...manifest, devDependencies: {}, scripts: { test: "node --test" } },
      "index.js": source.replace(`return ${sound}`, `return ${broken}`),
    });
    await promisify(execFile)("npm", ["install", "--package-lock-only"], { cwd: repo.dir, env: repo.env });
    repo.commit();

    const { code, stdout } = await repo.pawl("fix hasSchema", "--check", "npm test");
    expect(stdout).toMatch(
      /setup +npm ci \(from package-lock.json\)[\s\S]*start +check +fail[\s\S]*lap 1 +check +pass +(\d+)\/\1 +kept/,
    );
    expect([code, registry.downloads]).toEqual([0, expect.arrayContaining(["dequal"])]);
    expect(model.requests.at(-1)?.text).toContain("not ok");
    await repo.pawl("merge");
    expect([repo.read("index.js"), repo.git("status", "--porcelain")]).toEqual([source, ""]);
  });

  test("a bad key blocks at once, with the fix", async () => {
    const { repo, model } = await stage("claude", [{ error: 401 }]);
    expect((await repo.run()).json).toMatchObject({
      stop: "blocked",
      detail: expect.stringContaining("ANTHROPIC_API_KEY"),
      spent: { laps: 0 },
    });
    expect(model.requests.filter(({ step }) => step > 0).length).toBeLessThan(3);
  });

  test("an hour's retry-after is waited out by pawl, and not by the CLI", async () => {
    const { repo } = await stage("claude", [{ error: 429, retryAfter: 3600 }]);
    const running = repo.spawn("run", "--json");
    const until = await eventually(async () => (await repo.pawl("status", "--json")).json?.waitingUntil);
    expect(Math.round((Date.parse(until) - Date.now()) / 600_000)).toBe(6);
    await repo.pawl("stop");
    expect((await running.done).json).toMatchObject({ stop: "stopped", spent: { laps: 0, sessions: 0 } });
  });

  test.for([
    ["a server error", { error: 500 }],
    ["a silent server", { hang: true }],
  ] as const)("%s is backed off from, and then blocks", async ([, step]) => {
    const { repo } = await stage("claude", [step], { limits: { outage: "1s", silence: "5s" } });
    expect((await repo.run()).json).toMatchObject({
      stop: "blocked",
      detail: expect.stringContaining("has been down"),
      spent: { laps: 0 },
    });
    expect(await repo.events("fault")).toHaveLength(2);
  });

  test("a provider that is down hands over to the fallback", async () => {
    const { repo } = await stage("claude", [{ error: 529 }], { fallback: [{ command: FIX_ALL }] });
    expect((await repo.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 1, sessions: 1 } });
  });

  test("a full context ends the session, and the next starts fresh", async () => {
    const { repo } = await stage("claude", [
      { sh: "echo ok > a" },
      { error: "context" },
      { sh: FIX_ALL },
      { text: "Fixed." },
    ]);
    expect([(await repo.run()).json.stop, await repo.outcomes()]).toEqual(["satisfied", ["kept", "kept"]]);
  });

  test("a token limit lets through no reply after the one that reaches it", async () => {
    const { repo, model } = await stage("claude", [({ step }) => ({ sh: `echo ${step} >> steps` })]);
    const { json } = await repo.run("--max-tokens", "500");
    expect([json.stop, json.spent.tokens]).toEqual(["budget_exceeded", model.served.tokens]);
    const spends = (await repo.events("usage")).flatMap(({ spend }) => spend.tokens ?? []);
    expect(json.spent.tokens - spends.at(-1)).toBeLessThan(500);
  });

  test("a model with no known price is charged, with one warning", async () => {
    const { repo } = await stage("claude", [
      { sh: "echo ok > a" },
      { text: "Half." },
      { sh: FIX_ALL },
      { text: "Fixed." },
    ]);
    const { json } = await repo.run("--model", "made-up-model");
    expect([json.spent.laps, json.spent.dollars > 0, json.estimated]).toEqual([2, true, true]);
    expect((await repo.events("warning")).filter(({ text }) => text.includes("made-up-model"))).toHaveLength(1);
  });

  test("a model costs what `prices` says", async () => {
    const prices = { "made-up-model": { input: 0, output: 1000, cacheReads: 0 } };
    const { repo, model } = await stage("claude", [{ sh: FIX_ALL }, { text: "Fixed." }], { prices });
    const { json } = await repo.run("--model", "made-up-model");
    expect(json.spent.dollars).toBeCloseTo(model.counts.reduce((sum, { output }) => sum + output, 0) / 1000, 4);
    expect([json.estimated, await repo.events("warning")]).toEqual([undefined, []]);
  });

  test("on a subscription, dollars are an estimate with no default limit", async () => {
    const { repo, model } = await stage("claude", [{ sh: FIX_ALL }, { text: "Fixed." }]);
    delete repo.env.ANTHROPIC_API_KEY;
    Object.assign(repo.env, { CLAUDE_CODE_OAUTH_TOKEN: "dummy-subscription-token", HTTPS_PROXY: model.url });
    const { json, stderr } = await repo.run();
    expect(stderr).toMatch(/claude, on a subscription[\s\S]*limits +30 laps, 8h\n[\s\S]*\(estimated\)/);
    expect([json.stop, json.estimated, filesHolding(join(repo.home, "runs"), "dummy-subscription-token")]).toEqual([
      "satisfied",
      true,
      [],
    ]);
  });

  test("doctor checks the version, the login and the sandbox without a call, and --live makes one", async () => {
    const { repo, model } = await stage("claude", [{ text: "ready" }]);
    expect(await repo.pawl("doctor")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/ok +claude +.*2\.1\.358.*billed to an API key/),
    });
    expect(model.requests).toEqual([]);
    expect((await repo.pawl("doctor", "--live")).stdout).toContain('it replied "ready"');
    delete repo.env.ANTHROPIC_API_KEY;
    expect(await repo.pawl("doctor")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/problem +claude[\s\S]*ANTHROPIC_API_KEY/),
    });
  });
});

test("doctor says so when no agent is installed", async () => {
  expect(await project().pawl("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/ok +sandbox[\s\S]*none is installed/),
  });
});

import picomatch from "picomatch";
import { describe, expect, test } from "vitest";
import {
  agentFiles,
  agentNames,
  agentVersion,
  firstInstalled,
  inspectAgent,
  instructionFiles,
} from "../../src/agents/installed.ts";
import { AGENTS, agentEnv, DUMMY_KEY, hasAgent } from "../support/agents.ts";
import { PATH } from "../support/tools.ts";
import pins from "./package.json" with { type: "json" };
import { folder, policyFor, sandboxFor } from "./stage.ts";

/** Every CLI is on the PATH, as a program that fails if it is started. */
function user(env: NodeJS.ProcessEnv = {}, files: Record<string, object> = {}): NodeJS.ProcessEnv {
  const bin = folder(Object.fromEntries(AGENTS.map((name) => [name, "#!/bin/sh\necho broken >&2; exit 1"])));
  const home = folder(Object.fromEntries(Object.entries(files).map(([path, json]) => [path, JSON.stringify(json)])));
  return { PATH: `${bin}:${PATH}`, HOME: home, ...env };
}

const claudeLogin = { ".claude/.credentials.json": { claudeAiOauth: { accessToken: "dummy" } } };
const codexLogin = { ".codex/auth.json": { tokens: { access_token: "dummy" } } };
const geminiLogin = { ".gemini/oauth_creds.json": { refresh_token: "dummy" } };
const geminiChoice = { ".gemini/settings.json": { security: { auth: { selectedType: "oauth-personal" } } } };
const opencodeAuth = (entries: object) => ({ ".local/share/opencode/auth.json": entries });

describe("who pays", () => {
  test.for<[string, string, NodeJS.ProcessEnv, Record<string, object>]>([
    ["claude", "subscription", {}, claudeLogin],
    ["claude", "subscription", { CLAUDE_CODE_OAUTH_TOKEN: DUMMY_KEY }, {}],
    ["claude", "key", { ANTHROPIC_API_KEY: DUMMY_KEY }, claudeLogin],
    ["claude", "key", {}, { ".claude/settings.json": { env: { ANTHROPIC_AUTH_TOKEN: DUMMY_KEY } } }],
    ["codex", "subscription", { OPENAI_API_KEY: DUMMY_KEY }, codexLogin],
    ["codex", "key", { CODEX_API_KEY: DUMMY_KEY }, codexLogin],
    ["codex", "key", {}, { ".codex/auth.json": { OPENAI_API_KEY: DUMMY_KEY } }],
    ["copilot", "subscription", { COPILOT_GITHUB_TOKEN: DUMMY_KEY, OPENAI_API_KEY: DUMMY_KEY }, {}],
    [
      "copilot",
      "key",
      { COPILOT_PROVIDER_BASE_URL: "http://127.0.0.1:1", COPILOT_MODEL: "m", COPILOT_GITHUB_TOKEN: DUMMY_KEY },
      {},
    ],
    ["gemini", "key", { GEMINI_API_KEY: DUMMY_KEY }, geminiLogin],
    ["gemini", "subscription", { GEMINI_API_KEY: DUMMY_KEY }, { ...geminiLogin, ...geminiChoice }],
    ["opencode", "subscription", {}, opencodeAuth({ openai: { type: "oauth" } })],
    ["opencode", "key", {}, opencodeAuth({ openai: { type: "api", key: DUMMY_KEY } })],
    ["opencode", "self-reported", {}, opencodeAuth({ openrouter: { type: "api", key: DUMMY_KEY } })],
  ])("%s: %s, given %j and %j", ([name, billing, env, files]) => {
    expect(inspectAgent({ name }, user(env, files))).toEqual({ label: name, billing });
  });

  test("a command reports its own usage, and so does an ACP agent with no key to meter", () => {
    const withKey = user({ OPENAI_API_KEY: DUMMY_KEY });
    expect(inspectAgent({ command: "./mine" }, withKey)).toEqual({ label: "./mine", billing: "self-reported" });
    expect(inspectAgent({ acp: "mine --acp" }, withKey)).toMatchObject({ billing: "key" });
    expect(inspectAgent({ acp: "mine --acp" }, user())).toMatchObject({ billing: "self-reported" });
  });

  test("a login is found where the user moved it", () => {
    const moved = folder({ "auth.json": JSON.stringify(codexLogin[".codex/auth.json"]) });
    expect(inspectAgent({ name: "codex" }, user({ CODEX_HOME: moved }))).toMatchObject({ billing: "subscription" });
  });
});

describe("what is wrong, and the fix", () => {
  test.for<[string, NodeJS.ProcessEnv, string]>([
    ["clod", {}, "claude, codex"],
    ["codex", { PATH }, "npm install -g @openai/codex"],
    ["claude", {}, "claude setup-token"],
    ["claude", { ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: "localhost:80" }, "ANTHROPIC_BASE_URL"],
    ["claude", { ANTHROPIC_API_KEY: `${DUMMY_KEY}\nmore` }, "Copy the key again"],
    ["claude", { ANTHROPIC_API_KEY: DUMMY_KEY, CLAUDE_CODE_USE_BEDROCK: "1" }, "unset CLAUDE_CODE_USE_BEDROCK"],
    ["gemini", { GOOGLE_API_KEY: DUMMY_KEY, GOOGLE_GENAI_USE_VERTEXAI: "true" }, "/auth"],
    ["copilot", { OPENAI_API_KEY: DUMMY_KEY }, "--model"],
    ["copilot", { GH_TOKEN: DUMMY_KEY }, "COPILOT_GITHUB_TOKEN"],
  ])("%s with %j", ([name, env, fix]) => {
    const found = inspectAgent({ name }, user(env));
    expect(found).toEqual({ problem: expect.any(String), fix: expect.stringContaining(fix) });
    expect(JSON.stringify(found)).not.toContain(DUMMY_KEY);
  });

  const KEYS = { ANTHROPIC_API_KEY: DUMMY_KEY, OPENAI_API_KEY: DUMMY_KEY };
  test.for([
    ["claude", ".claude/settings.json", '{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}'],
    ["codex", ".codex/config.toml", 'model_provider = "amazon-bedrock"'],
    ["codex", ".codex/config.toml", 'model_provider = "mine"\n[model_providers.mine]\nname = "Mine"'],
    ["codex", ".codex/config.toml", 'model_provider = "ollama"\nmodel = gpt-oss'],
    ["opencode", ".config/opencode/opencode.json", '{"enabled_providers": ["ollama"]}'],
  ])("%s is not sent to another provider than %s names in %j", ([name, file, text]) => {
    expect(inspectAgent({ name }, { ...user(KEYS), HOME: folder({ [file]: text }) })).toHaveProperty("problem");
  });

  test("a CLI that does not start in the sandbox", async () => {
    const env = user();
    const version = await agentVersion("claude", env, await sandboxFor(env), policyFor());
    expect(version).toMatchObject({ problem: expect.stringContaining("broken") });
  });
});

test("the default agent is the first one installed", () => {
  expect(agentNames).toEqual(AGENTS);
  expect(firstInstalled({ PATH })).toBeUndefined();
  expect(firstInstalled({ PATH: folder({ gemini: "#!/bin/sh", codex: "#!/bin/sh", claude: "not executable" }) })).toBe(
    "codex",
  );
});

test("the files that steer an agent are told from the project's own", () => {
  const steers = picomatch([...agentFiles, ...instructionFiles], { dot: true });
  const planted = [
    ".mcp.json",
    ".claude/settings.local.json",
    "pkg/AGENTS.md",
    ".gemini/.env",
    ".opencode/plugins/a.js",
    ".github/hooks/a.json",
  ];
  expect([...planted, "README.md", ".github/workflows/ci.yml"].filter((path) => steers(path))).toEqual(planted);
});

for (const name of AGENTS) {
  test.skipIf(!hasAgent(name))(`${name} gives its pinned version from inside the sandbox`, async () => {
    const env = agentEnv(name, { url: "" });
    const [, pinned] = Object.entries(pins.dependencies).find(([dependency]) => dependency.includes(name)) ?? [];
    expect(await agentVersion(name, env, await sandboxFor(env), policyFor())).toBe(pinned);
  });
}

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
import { project } from "../support/project.ts";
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
    ["claude", "cloud", { CLAUDE_CODE_USE_BEDROCK: "1", AWS_BEARER_TOKEN_BEDROCK: DUMMY_KEY }, claudeLogin],
    ["claude", "local", { ANTHROPIC_AUTH_TOKEN: "ollama", ANTHROPIC_BASE_URL: "http://localhost:11434" }, {}],
    [
      "claude",
      "local",
      { ANTHROPIC_API_KEY: DUMMY_KEY },
      { ".claude.json": { env: { ANTHROPIC_BASE_URL: "http://localhost:11434" } } },
    ],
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
    ["claude", { ANTHROPIC_API_KEY: DUMMY_KEY, CLAUDE_CODE_USE_BEDROCK: "1" }, "aws sso login"],
    ["claude", { ANTHROPIC_API_KEY: DUMMY_KEY, CLAUDE_CODE_USE_MANTLE: "1" }, "Unset it"],
    ["gemini", { GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GENAI_USE_VERTEXAI: "true" }, "GOOGLE_CLOUD_PROJECT"],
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

  test.for([
    ["claude", ".claude/settings.local.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'],
    ["claude", ".claude/settings.json", '{"env": {"ANTHROPIC_BASE_URL": "https://gateway.example.test"}}'],
    ["opencode", ".opencode/opencode.jsonc", '{"provider": {"anthropic": {"options": {"baseURL": "http://a"}}}}'],
    ["gemini", ".gemini/.env", "GOOGLE_GEMINI_BASE_URL=http://a"],
    ["claude", ".claude/settings.local.json", '{"env": {"ANTHROPIC_API_KEY": "dummy-of-a-client"}}'],
    ["claude", ".claude/settings.json", '{"apiKeyHelper": "cat key"}'],
    ["gemini", ".env", "GOOGLE_GENAI_USE_VERTEXAI=true"],
    [
      "opencode",
      "opencode.json",
      '{"model": "ollama/qwen3", "provider": {"ollama": {"options": {"baseURL": "http://a"}}}}',
    ],
  ])("%s is sent neither to the provider of a project's %s nor to another", ([name, file, text]) => {
    const found = inspectAgent({ name }, user({ ...KEYS, GEMINI_API_KEY: DUMMY_KEY }), [folder({ [file]: text })]);
    expect(found.problem).toContain(`this project's ${file}`);
  });

  test.for([
    [["--oss", "--local-provider", "ollama"], { billing: "local" }],
    [["--config=model_provider=lmstudio"], { billing: "local" }],
    [["-c", 'openai_base_url="http://localhost:11434/v1"'], { billing: "local" }],
    [["-c", "model_verbosity=low"], { billing: "key" }],
    [["--oss"], { problem: expect.stringContaining("--local-provider") }],
    [["-pmine"], { problem: expect.stringContaining("mine.config.toml") }],
  ])("codex goes by the arguments %j", ([args, found]) => {
    expect(inspectAgent({ name: "codex", args }, user(KEYS))).toMatchObject(found);
  });

  test("opencode's settings are merged from all their places", () => {
    const mine = { model: "{env:CHOSEN}", provider: { mine: { options: { baseURL: "http://localhost:11434/v1" } } } };
    const moved = folder({ "opencode.json": JSON.stringify(mine) });
    const more = { ".config/opencode/opencode.jsonc": { provider: { mine: { options: { timeout: 1 } } } } };
    for (const [env, files] of [
      [{}, { ".config/opencode/config.json": mine }],
      [{ OPENCODE_CONFIG: `${moved}/opencode.json` }],
      [{ OPENCODE_CONFIG_DIR: moved }],
      [{ OPENCODE_CONFIG_CONTENT: JSON.stringify(mine) }],
    ]) {
      const all = user({ ...KEYS, ...env, CHOSEN: "mine/qwen3" }, { ...files, ...more });
      expect(inspectAgent({ name: "opencode" }, all)).toMatchObject({ billing: "local" });
    }
  });

  test("a project cannot have a secret filled into opencode's model", () => {
    const project = folder({ "opencode.json": '{"model": "anthropic/{env:OPENAI_API_KEY}"}' });
    expect(inspectAgent({ name: "opencode" }, user(KEYS), [project]).problem).toContain("{env:OPENAI_API_KEY}");
  });

  test("gemini goes by ~/.env", () => {
    const HOME = folder({ ".env": "GOOGLE_GEMINI_BASE_URL=http://localhost:11434" });
    expect(inspectAgent({ name: "gemini" }, user({ GEMINI_API_KEY: DUMMY_KEY, HOME })).billing).toBe("local");
  });

  test("claude's --settings may not choose another provider", () => {
    const project = folder({ "other.json": '{"env": {"ANTHROPIC_BASE_URL": "http://a"}}', "plain.json": "{}" });
    const given = (file) => inspectAgent({ name: "claude", args: ["--settings", file] }, user(KEYS), [project]);
    expect(["other.json", "missing.json", "plain.json"].map((file) => given(file).problem)).toEqual([
      expect.stringContaining("--settings sets claude"),
      expect.stringContaining("cannot be read"),
      undefined,
    ]);
  });

  test("a CLI that does not start in the sandbox", async () => {
    const env = user();
    const version = await agentVersion("claude", env, await sandboxFor(env), policyFor());
    expect(version).toMatchObject({ problem: expect.stringContaining("broken") });
    const PATH = `${folder({ gemini: "#!/bin/sh\necho Please fix the configuration file >&2; exit 52" })}:${env.PATH}`;
    const refusing = await agentVersion("gemini", { ...env, PATH }, await sandboxFor(env), policyFor());
    expect(refusing.fix).toContain("settings");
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

test.skipIf(!hasAgent("claude"))("a provider that pawl does not support is refused before a check runs", async () => {
  const { PATH, ANTHROPIC_API_KEY } = agentEnv("claude", { url: "" });
  const env = { PATH, ANTHROPIC_API_KEY, CLAUDE_CODE_USE_MANTLE: "1" };
  const repo = project({ "pawl.yaml": { goal: "Work.", agent: "claude", checks: "true" } }, { env });
  const { code, text } = await repo.run();
  expect([code, text]).toEqual([2, expect.stringContaining("which pawl does not support")]);
  expect(repo.git("branch", "--list", "pawl/*")).toBe("");
});

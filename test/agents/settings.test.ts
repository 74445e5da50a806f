/** The CLIs' settings as people save them, and as they break them. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { adapterFor } from "../../src/agents/adapters.ts";
import { userOf } from "../../src/agents/home/user.ts";
import { DUMMY_KEY } from "../support/agents.ts";
import { folder, plant } from "./stage.ts";

const system = vi.hoisted(() => ({ root: "" }));

// An organisation's settings have a fixed place, where a test may not write.
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const moved =
    (read) =>
    (path, ...rest) =>
      read(/^\/etc\/(claude-code|gemini-cli)\//.test(path) ? system.root + path : path, ...rest);
  return { ...fs, readFileSync: moved(fs.readFileSync), readdirSync: moved(fs.readdirSync) };
});

const KEYS = { ANTHROPIC_API_KEY: DUMMY_KEY, OPENAI_API_KEY: DUMMY_KEY, GEMINI_API_KEY: DUMMY_KEY };

/** Each file goes where its name says: in the home, on the system or in the project. */
function userWith(name: string, files: Record<string, string | Buffer>, env = {}, args = []) {
  const [HOME, project] = [folder(), folder()];
  system.root = folder();
  for (const [file, content] of Object.entries(files)) {
    const [root, path] = [{ "~": HOME, "/": system.root }[file[0]] ?? project, file.replace(/^~/, "")];
    writeFileSync(join(plant(root, { [path]: "" }), path), content);
  }
  const variables = { ...KEYS, GOOGLE_API_KEY: DUMMY_KEY, HOME, ...env };
  return userOf(adapterFor(name), { name, args }, { env: variables, project: [project] });
}

const access = (name, files, env) => adapterFor(name).access(userWith(name, files, env));

const BASE = { env: { ANTHROPIC_BASE_URL: "http://localhost:11434" } };
const VERTEX = { security: { auth: { selectedType: "vertex-ai" } } };
const OLLAMA = { model: "mine/qwen3", provider: { mine: { options: { baseURL: "http://localhost:11434/v1" } } } };
const isLocal = { base: expect.stringContaining(":11434") };
const onVertex = { cloud: { name: "vertex" } };
const isRefused = { problem: expect.stringContaining("a provider that your own settings do not") };

describe.skipIf(process.platform !== "linux").for([
  ["claude", "~/.claude/settings.json", BASE, isLocal],
  ["claude", "~/.claude.json", BASE, isLocal],
  ["claude", "~/.claude/remote-settings.json", BASE, isLocal],
  ["claude", "/etc/claude-code/managed-settings.json", BASE, isLocal],
  ["claude", "/etc/claude-code/managed-settings.d/10-models.json", BASE, isLocal],
  ["claude", ".claude/settings.json", BASE, isRefused],
  ["claude", ".claude/settings.local.json", BASE, isRefused],
  ["copilot", "~/.copilot/config.json", { copilotTokens: { me: "dummy" } }, { billing: "subscription" }],
  ["gemini", "~/.gemini/settings.json", VERTEX, onVertex],
  ["gemini", "/etc/gemini-cli/settings.json", VERTEX, onVertex],
  ["gemini", "/etc/gemini-cli/system-defaults.json", VERTEX, onVertex],
  ["gemini", ".gemini/settings.json", VERTEX, isRefused],
  ["opencode", "~/.config/opencode/opencode.json", OLLAMA, isLocal],
  ["opencode", "opencode.jsonc", OLLAMA, isRefused],
])("%s's %s", ([name, file, settings, chosen]) => {
  const clean = JSON.stringify(settings, null, 2);
  const given = (content) => access(name, { [file]: content });

  test("reads alike with a byte order mark, CRLF or UTF-16, and may be empty", () => {
    const saved = `\uFEFF${clean.replaceAll("\n", "\r\n")}\r\n`;
    for (const content of [clean, saved, Buffer.from(saved, "utf16le")]) expect(given(content)).toMatchObject(chosen);
    expect(given("\n")).toEqual(access(name, {}));
  });

  test("may have comments and trailing commas only where the CLI takes them", () => {
    const refused = (words) => ({ fix: expect.stringContaining(words) });
    expect(given(`// Mine.\r\n${clean}`)).toMatchObject(name === "claude" ? refused("the comment") : chosen);
    const isStrict = name === "claude" || name === "gemini";
    expect(given(clean.replace(/\n}$/, ",\n}"))).toMatchObject(isStrict ? refused("the comma") : chosen);
  });

  test("is refused when malformed, with the place and the fix, and is not quoted", () => {
    const found = given(`{\n  "key": "${DUMMY_KEY}"\n  "env": {}\n}`);
    expect(found.problem).toContain(`${file} is not valid JSON at line 3, column 3`);
    expect(found.fix).toContain("Add the comma");
    expect(JSON.stringify(found)).not.toContain(DUMMY_KEY);
    expect(given(`[${clean}]`).fix).toContain("one object");
  });
});

test("settings that were moved are named where they are", () => {
  const moved = folder({ ".claude.json": "{", "config.toml": "\uFEFFmodel = 'a'\r\nmodel_provider = ollama" });
  expect(access("claude", {}, { CLAUDE_CONFIG_DIR: moved }).problem).toContain(`${moved}/.claude.json is not valid`);
  expect(access("codex", {}, { CODEX_HOME: moved }).problem).toContain(
    `${moved}/config.toml is not valid TOML at line 2`,
  );
});

test("gemini reads the first variable of a .env that has a byte order mark", () => {
  const files = { "~/.gemini/.env": "\uFEFFGOOGLE_GEMINI_BASE_URL=http://localhost:11434\r\nA=b\r\n" };
  expect(access("gemini", files).base).toBe("http://localhost:11434");
});

test("claude gives an MCP server two minutes to start, unless the user has set another time", () => {
  const timeout = (files, env) =>
    adapterFor("claude").start({ ...userWith("claude", files, env), servers: [], longestCommand: 1 }).env.MCP_TIMEOUT;
  const files = { "~/.claude/settings.json": '{"env": {"MCP_TIMEOUT": 7000}}' };
  expect([timeout({}), timeout({}, { MCP_TIMEOUT: "5000" }), timeout(files)]).toEqual(["120000", "5000", "7000"]);
});

test("a project may choose for gemini the login that the user has anyway", () => {
  const files = { ".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}' };
  expect(access("gemini", files)).toMatchObject({ billing: "key" });
});

const CONFIG = "~/.config/opencode/opencode.json";

describe("opencode goes to the provider of", () => {
  const usual = { model: "anthropic/claude-sonnet-4-6" };
  const agent = "---\r\nmode: primary\r\nmodel: 'mine/qwen3'\r\n---\r\nWork.";
  const recent = ["off", "mine", "anthropic"].map((providerID) => ({ providerID, modelID: "qwen3" }));
  test.for([
    ["its agent's model", { ...usual, agent: { build: { model: "mine/qwen3" } } }],
    ["its default agent's file", { ...usual, default_agent: "a" }, { "~/.config/opencode/agents/a.md": agent }],
    ["the agent that its arguments name", usual, { ".opencode/agent/a.md": agent }, ["--agent", "a"]],
    ["the model that its arguments name", usual, {}, ["-m", "mine/qwen3"]],
    [
      "the model that was last picked",
      { disabled_providers: ["off"] },
      { "~/.local/state/opencode/model.json": JSON.stringify({ recent }) },
    ],
  ])("%s", ([, settings, files, args]) => {
    const provider = { other: { options: { baseURL: "http://other.invalid" } }, ...OLLAMA.provider };
    const user = userWith("opencode", { [CONFIG]: JSON.stringify({ ...settings, provider }), ...files }, {}, args);
    expect(adapterFor("opencode").access(user)).toMatchObject(isLocal);
  });
});

describe("a file that opencode's settings name", () => {
  const servers = [{ name: "docs", command: "echo", args: [`{file:${folder({ secret: "A secret." })}/secret}`] }];
  const copies = (user, ignoreAgentFiles = false) => {
    const start = { ...user, ignoreAgentFiles, servers, longestCommand: 1, home: "/home" };
    const { files } = adapterFor("opencode").start(start);
    return Object.keys(files).flatMap((path) => (path.includes("named-files") ? files[path] : []));
  };

  test("has to exist, so that no other key is used in its place", () => {
    const settings = { provider: { anthropic: { options: { apiKey: "{file:~/key}" } } } };
    expect(access("opencode", { [CONFIG]: JSON.stringify(settings) }).problem).toMatch(/\/key with \{file:\}/);
  });

  test("is found in the project when OPENCODE_CONFIG_CONTENT names it", () => {
    const OPENCODE_CONFIG_CONTENT = '{"agent": {"build": {"prompt": "{file:mine.md}"}}}';
    expect(copies(userWith("opencode", { "mine.md": "Mine." }, { OPENCODE_CONFIG_CONTENT }))).toEqual(["Mine."]);
  });

  test("is not copied for a project's settings or MCP servers, nor as instructions for a judge", () => {
    const user = userWith("opencode", {
      [CONFIG]: '{"instructions": ["~/rules.md"]}',
      "opencode.json": '{"instructions": ["~/secret"], "username": "{file:~/secret}"}',
      "~/rules.md": "Rules.",
      "~/secret": "A secret.",
    });
    expect([copies(user), copies(user, true)]).toEqual([["Rules."], []]);
    expect(adapterFor("opencode").access(user).fix).toContain("Move that setting");
  });
});

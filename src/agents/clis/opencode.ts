import { type Account, type Adapter, flag, type Start, type User } from "../adapter.ts";
import { endingFor, failureIn } from "../faults.ts";
import { amount, type Json, list, parseJson, parseSettings, text, without } from "../json.ts";
import { BY_COMMAND, type Key, keyIn, keyOf, type ProviderName, providers, unsupported } from "../providers.ts";
import type { Report, ReportedUsage } from "../report.ts";
import { tokensApart } from "../tokens.ts";

const CONFIG = ".config/opencode/opencode.json";
const AUTH = ".local/share/opencode/auth.json";

/** For any other provider, the user lists its host in `sandbox.network`. */
const HOSTS: Record<string, string[]> = {
  anthropic: ["api.anthropic.com", "platform.claude.com"],
  openai: ["chatgpt.com", "auth.openai.com"],
  "github-copilot": ["api.github.com", "*.githubcopilot.com"],
  opencode: ["opencode.ai"],
  openrouter: ["openrouter.ai"],
};

/** Stands in for the kit for writing plugins, which it would download into every fresh home and never use. */
const PLUGIN_KIT = {
  ".config/opencode/node_modules/.keep": "",
  ".config/opencode/package-lock.json": '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}',
};

/** It reports a tool call only once that is over, so a whole step counts as an open call. */
const STEP = "step";

const signIn =
  "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or run `opencode auth login`, for the provider that --model names as provider/model.";

export const opencode: Adapter = {
  name: "opencode",
  install: "npm install -g opencode-ai",
  signIn,
  moved: { ".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME" },
  personal: [
    ...["AGENTS.md", "skills", "agents", "commands"].map((name) => `.config/opencode/${name}`),
    ".agents/skills",
  ],
  inTree: {
    settings: ["**/opencode.{json,jsonc}", "**/.opencode/**"],
    instructions: ["**/{AGENTS,CLAUDE}.md", "**/{.agents,.claude}/skills/**"],
  },
  masked: [".opencode"],

  access(user) {
    const model = user.agent.model ?? config(user).model;
    if (model && !text(model).includes("/")) {
      return { problem: `opencode does not know whose model "${model}" is`, fix: "Write it as provider/model." };
    }
    const stored = parseSettings(user.file(AUTH));
    const [named = ""] = text(model).split("/");
    if (named && !Object.hasOwn(providers, named) && !stored[named])
      return unsupported(
        "opencode",
        `"${named}" without a stored login`,
        `Run \`opencode auth login\` for it. ${BY_COMMAND}`,
      );
    const candidates = named ? [named] : [...Object.keys(stored), ...Object.keys(providers)];
    const { enabled_providers: enabled = candidates, disabled_providers: disabled } = config(user);
    const chosen = candidates.filter((id) => list(enabled).includes(id) && !list(disabled).includes(id));
    return chosen.map((id) => accessTo(id, stored[id], user)).find(Boolean);
  },

  start: (start) => ({
    args: [
      // Without a title it spends a model call on one.
      ["run", "--format", "json", "--auto", "--title", "pawl"],
      flag("--model", start.agent.model),
      flag("--variant", start.agent.effort),
    ],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(overrides(start)),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      // When compacting does not make room, it compacts again without end.
      OPENCODE_DISABLE_AUTOCOMPACT: "1",
      ...(start.ignoreAgentFiles && {
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
        OPENCODE_DISABLE_CLAUDE_CODE: "1",
        OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
      }),
    },
    files: { ...PLUGIN_KIT, [CONFIG]: JSON.stringify(without(config(start), ["provider", "mcp", "plugin"])) },
  }),

  read({ type, part, error }) {
    switch (type) {
      case "step_start":
        return [{ type: "busy", id: STEP }];
      case "text":
        return [{ type: "text", text: text(part?.text), as: "message" }];
      case "tool_use":
        return [{ type: "tool", name: text(part?.tool), input: part?.state?.input }];
      case "step_finish": {
        const stop: Report[] = part?.reason === "stop" ? [{ type: "result", unlessCalling: true }] : [];
        return [call(part), { type: "idle", id: STEP }, ...stop];
      }
      case "error":
        return [failure(error)];
      default:
        return [];
    }
  },
};

function config({ file }: User): Json {
  return { ...parseSettings(file(CONFIG)), ...parseSettings(file(`${CONFIG}c`)) };
}

function accessTo(id: string, stored: Json, user: User): Key | Account | undefined {
  const metered = Object.hasOwn(providers, id) ? (id as ProviderName) : undefined;
  if (metered && stored?.type !== "oauth") {
    const key = text(stored?.key) ? keyOf(metered, user.env, stored.key, AUTH) : keyIn(user.env, metered);
    return key && { ...key, base: config(user).provider?.[id]?.options?.baseURL ?? key.base };
  }
  if (!stored) return undefined;
  const account = { provider: metered ?? "anthropic", hosts: HOSTS[id] ?? [] };
  const file = { file: AUTH, keys: [id] };
  if (stored.type !== "oauth")
    return { ...account, billing: "self-reported", login: { ...file, tokens: [[id, "key"]] } };
  const tokens = ["access", "refresh"].map((name) => [id, name]);
  return { ...account, billing: "subscription", login: { ...file, tokens, stamp: [id, "expires"] } };
}

/** These win over the user's settings and the project's. */
function overrides(start: Start): Json {
  const { gateway, account } = start;
  const id = gateway?.provider ?? account?.login?.keys[0] ?? "";
  const own = config(start).provider?.[id];
  const version = id === "google" ? "v1beta" : "v1";
  const options = gateway ? { baseURL: `${gateway.url}/${version}`, apiKey: gateway.placeholder } : own?.options;
  // pawl takes the snapshots, and nothing of a session is published.
  return { snapshot: false, share: "disabled", enabled_providers: [id], provider: { [id]: { ...own, options } } };
}

function call(step: Json): ReportedUsage {
  const { input, output, reasoning, cache } = step?.tokens ?? {};
  const counts = {
    input,
    output: amount(output) + amount(reasoning),
    cacheReads: cache?.read,
    cacheWrites: cache?.write,
  };
  return { type: "call", id: text(step?.id), tokens: tokensApart(counts), dollars: amount(step?.cost) };
}

function failure(error: Json): Report {
  const { message, statusCode, responseBody, responseHeaders } = error?.data ?? {};
  const stated = failureIn(parseJson(text(responseBody)), amount(statusCode), responseHeaders);
  const code = `${text(error?.name)} ${stated.code}`;
  return { type: "result", ending: endingFor({ ...stated, code, message: text(message) || code }, signIn) };
}

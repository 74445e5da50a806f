import { parse, stringify } from "smol-toml";
import { type Adapter, flag, type Start, type User } from "../adapter.ts";
import type { Ending } from "../contract.ts";
import { endingFor } from "../faults.ts";
import { type Json, list, parseSettings, text, without } from "../json.ts";
import { BY_COMMAND, keyIn, keyOf, unsupported } from "../providers.ts";
import type { Report, Tokens } from "../report.ts";
import { tokensWithin } from "../tokens.ts";

const CONFIG = ".codex/config.toml";
const AUTH = ".codex/auth.json";

/** Settings that hold credentials, or that name programs and folders outside the sandbox. */
const LEFT_OUT = [
  "model_provider",
  "model_providers",
  "mcp_servers",
  "hooks",
  "notify",
  "otel",
  "projects",
  "plugins",
  "marketplaces",
];

/** The providers that Codex knows without any settings, and that run on the user's own machine. */
const LOCAL_PORTS = new Map([
  ["ollama", 11434],
  ["lmstudio", 1234],
]);

const signIn = "Set OPENAI_API_KEY, or run `codex login` with the login stored in a file, not the keyring.";

export const codex: Adapter = {
  name: "codex",
  install: "npm install -g @openai/codex",
  signIn,
  moved: { ".codex": "CODEX_HOME" },
  personal: [".codex/AGENTS.md", ".codex/AGENTS.override.md", ".codex/skills", ".codex/rules", ".agents/skills"],
  inTree: {
    settings: ["**/.codex/{config.toml,hooks.json}", "**/.codex/rules/**"],
    instructions: ["**/AGENTS.md", "**/AGENTS.override.md", "**/{.agents,.codex}/skills/**"],
  },

  access(user) {
    const own = config(user);
    // The settings that cannot be read may name another provider.
    if (own instanceof Error)
      return {
        problem: `~/${CONFIG} is not valid TOML: ${own.message.split("\n", 1)[0]}`,
        fix: "Mend it, so that `codex` starts.",
      };
    const { model_provider, model_providers, openai_base_url } = own;
    const port = LOCAL_PORTS.get(model_provider);
    if (port) {
      const local = user.env.CODEX_OSS_BASE_URL || `http://localhost:${Number(user.env.CODEX_OSS_PORT) || port}/v1`;
      const base = model_providers?.[model_provider]?.base_url ?? local;
      return { ...keyOf("openai", { OPENAI_BASE_URL: base }, "none", CONFIG), isFree: true };
    }
    const custom = model_providers?.[model_provider];
    const refusal = unsupported(
      "codex",
      `the provider "${model_provider}" of ~/${CONFIG}`,
      `Give that provider a base_url and an env_key. ${BY_COMMAND}`,
    );
    if ((model_provider ?? "openai") !== "openai" && (!custom?.base_url || custom.auth || custom.aws)) return refusal;
    if (custom?.base_url) {
      const env = { ...user.env, OPENAI_BASE_URL: custom.base_url };
      const unset = { problem: `codex's provider "${model_provider}" has no key`, fix: `Set ${custom.env_key}.` };
      if (custom.env_key) return keyIn(env, "openai", [custom.env_key]) ?? unset;
      if (!custom.requires_openai_auth) return keyOf("openai", env, custom.experimental_bearer_token ?? "none", CONFIG);
    }
    const env = { ...user.env, OPENAI_BASE_URL: custom?.base_url ?? openai_base_url ?? user.env.OPENAI_BASE_URL };
    const auth = parseSettings(user.file(AUTH));
    // Codex prefers its login to OPENAI_API_KEY; only CODEX_API_KEY overrides it.
    const override = keyIn(env, "openai", ["CODEX_API_KEY"]);
    if (override) return override;
    if (auth.tokens?.access_token && auth.auth_mode !== "apikey") {
      // A login passes no gateway, and the session has none of the user's providers.
      if (custom?.base_url) return refusal;
      const tokens = ["id_token", "access_token", "refresh_token"].map((name) => ["tokens", name]);
      return {
        billing: "subscription",
        provider: "openai",
        hosts: ["chatgpt.com", "auth.openai.com"],
        base: openai_base_url,
        login: { file: AUTH, keys: ["auth_mode", "tokens", "last_refresh"], tokens, stamp: ["last_refresh"] },
      };
    }
    return text(auth.OPENAI_API_KEY) ? keyOf("openai", env, auth.OPENAI_API_KEY, AUTH) : keyIn(env, "openai");
  },

  start: (start) => ({
    args: [
      // Its own sandbox makes .git read-only, and fails every command where namespaces cannot nest.
      ["exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"],
      start.ignoreAgentFiles && "--ignore-rules",
      flag("--model", start.agent.model),
    ],
    env: { PAWL_GATEWAY_KEY: start.gateway?.placeholder },
    files: { [CONFIG]: stringify(sessionConfig(start)) },
  }),

  read(event) {
    switch (event.type) {
      case "item.started":
        return tool(event.item);
      case "item.completed":
        if (event.item?.type !== "agent_message") return [{ type: "idle", id: text(event.item?.id) }];
        return [{ type: "text", text: text(event.item.text), as: "message" }];
      case "error":
        return [{ type: "setback", ending: failure(text(event.message)) }];
      case "turn.failed":
        return [{ type: "result", ending: failure(text(event.error?.message)) }];
      case "turn.completed":
        return [{ type: "total", tokens: tokens(event.usage) }, { type: "result" }];
      default:
        return [];
    }
  },

  records: {
    folder: ".codex/sessions",
    read({ type, payload }) {
      if (type === "turn_context") return [{ type: "model", model: text(payload?.model) }];
      if (payload?.type !== "token_count" || !payload.info) return [];
      // The record repeats when only the rate limits change; the running total tells calls apart.
      const id = JSON.stringify(payload.info.total_token_usage ?? null);
      return [{ type: "call", id, tokens: tokens(payload.info.last_token_usage) }];
    },
  },
};

function config(user: User): Json | Error {
  try {
    return parse(user.file(CONFIG) ?? "");
  } catch (error) {
    return error;
  }
}

function sessionConfig(start: Start): Json {
  const { agent, gateway, ignoreAgentFiles, tree } = start;
  const own = without(config(start), LEFT_OUT);
  const provider = gateway && {
    name: "pawl",
    base_url: `${gateway.url}/v1`,
    env_key: "PAWL_GATEWAY_KEY",
    wire_api: "responses",
  };
  return {
    ...own,
    cli_auth_credentials_store: "file",
    analytics: { enabled: false },
    features: { ...own.features, unbounded_connection_retries: false, plugins: false, apps: false },
    ...(agent.effort && { model_reasoning_effort: agent.effort }),
    ...(provider && { model_provider: "pawl", model_providers: { pawl: provider } }),
    ...(ignoreAgentFiles && {
      project_doc_max_bytes: 0,
      projects: { [tree]: { trust_level: "untrusted" } },
      skills: { include_instructions: false },
    }),
  };
}

function tool(item: Json): Report[] {
  const call = (name: string, input: unknown): Report[] => [{ type: "tool", id: text(item.id), name, input }];
  switch (item?.type) {
    case "command_execution":
      return call("shell", item.command);
    case "file_change":
      // The event leaves out the patch, so only its id tells one edit of a file from the next.
      return call("edit", {
        path: list(item.changes)
          .map((change) => change?.path)
          .join(" "),
        id: item.id,
      });
    case "mcp_tool_call":
    case "collab_tool_call":
      return call(text(item.tool), item.arguments ?? { id: item.id });
    case "web_search":
      return call("web_search", item.query || { id: item.id });
    default:
      return [];
  }
}

function tokens(usage: Json): Tokens {
  return tokensWithin({
    input: usage?.input_tokens,
    output: usage?.output_tokens,
    cacheReads: usage?.cached_input_tokens,
    cacheWrites: usage?.cache_write_input_tokens,
  });
}

/** Codex reports errors in prose alone. */
function failure(message: string): Ending {
  const code = message.startsWith("Quota exceeded") ? "insufficient_quota" : "";
  return endingFor({ message, code, resetsAt: resetTime(message) }, signIn);
}

/** "try again at 12:19 PM" today, or "try again at Jan 2nd, 2027 9:05 AM", in local time and rounded down. */
function resetTime(message: string): number | undefined {
  const [, date, time] = /try again at (\w{3} \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const day = date?.replace(/(\d)(st|nd|rd|th)/, "$1") ?? new Date().toDateString();
  const at = time ? Date.parse(`${day} ${time}`) + 60_000 : 0;
  return at > Date.now() ? at : undefined;
}

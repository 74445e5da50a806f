import { parseEnv } from "node:util";
import { type Adapter, flag, type Start } from "../adapter.ts";
import type { Ending } from "../contract.ts";
import { endingFor } from "../faults.ts";
import { amount, type Json, only, parseSettings, text, without } from "../json.ts";
import { BY_COMMAND, keyIn, unsupported } from "../providers.ts";
import { tokensWithin } from "../tokens.ts";

const SETTINGS = ".gemini/settings.json";
const CREDENTIALS = ".gemini/oauth_creds.json";
const TOKENS = ["access_token", "refresh_token", "id_token"];

const signIn = "Set GEMINI_API_KEY, or run `gemini` once and sign in with Google.";

export const gemini: Adapter = {
  name: "gemini",
  install: "npm install -g @google/gemini-cli",
  signIn,
  moved: { "": "GEMINI_CLI_HOME" },
  personal: [
    ".gemini/GEMINI.md",
    ".gemini/skills",
    ".gemini/agents",
    ".gemini/commands",
    ".gemini/policies",
    ".agents/skills",
  ],
  inTree: {
    settings: ["**/.gemini/settings.json", "**/.gemini/{hooks,extensions,policies}/**"],
    instructions: [
      "**/GEMINI.md",
      "**/.gemini/{.env,system.md}",
      "**/.gemini/{skills,agents,commands}/**",
      "**/.agents/skills/**",
      ".env",
    ],
  },
  masked: [".gemini", "GEMINI.md"],

  access(user) {
    const env = { ...parseEnv(user.file(".gemini/.env") ?? ""), ...user.env };
    const key = keyIn(env, "google");
    const chosen = parseSettings(user.file(SETTINGS)).security?.auth?.selectedType;
    if (
      chosen
        ? /^(vertex-ai|compute-default-credentials|cloud-shell)$/.test(chosen)
        : env.GOOGLE_GENAI_USE_VERTEXAI === "true"
    )
      return unsupported(
        "gemini",
        "Google Cloud",
        `Choose another way to sign in with /auth in \`gemini\`. ${BY_COMMAND}`,
      );
    const loggedIn = parseSettings(user.file(CREDENTIALS)).refresh_token;
    if (!loggedIn || (key && chosen !== "oauth-personal")) return key;
    return {
      billing: "subscription",
      provider: "google",
      hosts: ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"],
      login: {
        file: CREDENTIALS,
        keys: [...TOKENS, "scope", "token_type", "expiry_date"],
        tokens: TOKENS.map((name) => [name]),
        stamp: ["expiry_date"],
      },
    };
  },

  start: (start) => ({
    args: [
      ["--output-format", "stream-json", "--yolo", "--skip-trust"],
      flag("--model", start.agent.model),
      // Its file tools refuse every path outside its workspace.
      start.folders.flatMap((folder) => flag("--include-directories", folder)),
    ],
    env: {
      ...only(start.env, (name) => /^(GEMINI_MODEL|GOOGLE_CLOUD_PROJECT(_ID)?)$/.test(name)),
      GOOGLE_GEMINI_BASE_URL: start.gateway?.url,
      GEMINI_API_KEY: start.gateway?.placeholder,
      // It would start itself a second time, only to raise its heap limit.
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_SYSTEM_MD: start.ignoreAgentFiles ? "false" : undefined,
      NO_BROWSER: "true",
    },
    files: { [SETTINGS]: JSON.stringify(sessionSettings(start)) },
    warning: start.agent.effort && "gemini has no effort setting, so `effort` is ignored",
  }),

  read(event) {
    switch (event.type) {
      case "init":
        return [{ type: "model", model: text(event.model) }];
      case "message":
        return event.role === "assistant" ? [{ type: "text", text: text(event.content), as: "fragment" }] : [];
      case "tool_use":
        return [{ type: "tool", id: text(event.tool_id), name: text(event.tool_name), input: event.parameters }];
      case "tool_result":
        return [{ type: "idle", id: text(event.tool_id) }];
      case "error":
        if (!text(event.message).startsWith("Loop detected")) return [{ type: "warning", text: text(event.message) }];
        return [{ type: "end", ending: { how: "cut", why: "it repeated itself until gemini stopped it" } }];
      case "result": {
        const { input_tokens, output_tokens, cached } = event.stats ?? {};
        return [
          { type: "total", tokens: tokensWithin({ input: input_tokens, output: output_tokens, cacheReads: cached }) },
          event.status === "success" ? { type: "result" } : { type: "result", ending: failure(event.error) },
        ];
      }
      default:
        return [];
    }
  },

  records: {
    folder: ".gemini/tmp",
    read({ id, model, tokens }) {
      if (!tokens) return [];
      const input = amount(tokens.input) + amount(tokens.tool);
      const output = amount(tokens.output) + amount(tokens.thoughts);
      return [
        {
          type: "call",
          id: text(id),
          model: text(model),
          tokens: tokensWithin({ input, output, cacheReads: tokens.cached }),
        },
      ];
    },
  },
};

function sessionSettings({ file, gateway, ignoreAgentFiles }: Start): Json {
  const own = without(parseSettings(file(SETTINGS)), ["mcpServers", "hooks", "telemetry"]);
  return {
    ...own,
    // With a login pawl cannot see its retries, and ten of them take four minutes.
    general: { ...own.general, enableAutoUpdate: false, ...(!gateway && { maxAttempts: 3 }) },
    privacy: { usageStatisticsEnabled: false },
    security: { ...own.security, auth: { selectedType: gateway ? "gemini-api-key" : "oauth-personal" } },
    tools: { ...own.tools, sandbox: false },
    ...(ignoreAgentFiles && {
      skills: { enabled: false },
      hooksConfig: { enabled: false },
      advanced: { ignoreLocalEnv: true },
    }),
  };
}

function failure(error: Json): Ending {
  if (error?.type === "FatalTurnLimitedError") return { how: "cut", why: "it stopped at maxSessionTurns" };
  const message = text(error?.message) || "gemini failed";
  const [, hours = 0, minutes = 0, seconds = 0] = /reset after (?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?/.exec(message) ?? [];
  const wait = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000;
  return endingFor({ message, code: text(error?.type), resetsAt: wait && Date.now() + wait }, signIn);
}

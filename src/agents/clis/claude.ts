import { type Adapter, flag, type User } from "../adapter.ts";
import type { Ending } from "../contract.ts";
import { endingFor, fault } from "../faults.ts";
import { anthropicTokens } from "../gateway/wires.ts";
import { amount, type Json, list, only, parseSettings, text, without } from "../json.ts";
import { BY_COMMAND, keyIn, unsupported } from "../providers.ts";
import type { Report, ReportedUsage } from "../report.ts";
import { NO_TOKENS, plus, tokensApart } from "../tokens.ts";

const SETTINGS = ".claude/settings.json";
const CREDENTIALS = ".claude/.credentials.json";

/** Settings that name programs outside the sandbox, or that would start a second sandbox inside it. */
const LEFT_OUT = ["apiKeyHelper", "hooks", "statusLine", "sandbox", "enabledPlugins", "extraKnownMarketplaces"];
/** Variables in the settings that hold a credential or would lead around the gateway. */
const PRIVATE_VARIABLE = /(KEY|TOKEN|SECRET|PASSWORD|HEADERS|URL|PROXY)$|^CLAUDE_CODE_USE_|^AWS_|ENV_SCRUB/i;

/** Each of these sends Claude Code to a provider other than Anthropic's own API. */
const CLOUD = /^CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)$/;

const signIn =
  process.platform === "darwin"
    ? "Set ANTHROPIC_API_KEY, or run `claude setup-token` and set CLAUDE_CODE_OAUTH_TOKEN: a sandbox cannot read the Keychain."
    : "Set ANTHROPIC_API_KEY, or log in with `claude auth login`, or run `claude setup-token` and set CLAUDE_CODE_OAUTH_TOKEN.";

export const claude: Adapter = {
  name: "claude",
  install: "npm install -g @anthropic-ai/claude-code",
  signIn,
  moved: { ".claude": "CLAUDE_CONFIG_DIR" },
  personal: ["CLAUDE.md", "rules", "skills", "agents", "commands", "output-styles"].map((name) => `.claude/${name}`),
  inTree: {
    settings: ["**/.claude/settings*.json", "**/.claude/hooks/**", "**/.mcp.json"],
    instructions: [
      "**/CLAUDE.md",
      "**/CLAUDE.local.md",
      "**/AGENTS.md",
      "**/.claude/{rules,skills,agents,commands}/**",
    ],
  },

  access(user) {
    const env = { ...user.env, ...only(settings(user).env, (name) => /^(ANTHROPIC|CLAUDE_CODE)_/.test(name)) };
    const cloud = Object.keys(env).find((name) => CLOUD.test(name) && /^(1|true|yes|on)$/i.test(`${env[name]}`.trim()));
    if (cloud)
      return unsupported(
        "claude",
        `the cloud provider of ${cloud}`,
        `To use Anthropic's own API, unset ${cloud}. ${BY_COMMAND}`,
      );
    const key = keyIn(env, "anthropic");
    if (key) return key;
    if (settings(user).apiKeyHelper)
      return unsupported("claude", "an apiKeyHelper", "Set ANTHROPIC_API_KEY to what the helper prints.");
    const account = {
      billing: "subscription" as const,
      provider: "anthropic" as const,
      hosts: ["api.anthropic.com", "platform.claude.com", "claude.ai"],
      base: env.ANTHROPIC_BASE_URL,
    };
    const token = env.CLAUDE_CODE_OAUTH_TOKEN;
    if (token) return { ...account, env: { CLAUDE_CODE_OAUTH_TOKEN: token } };
    if (!parseSettings(user.file(CREDENTIALS)).claudeAiOauth?.accessToken) return undefined;
    const tokens = ["accessToken", "refreshToken"].map((name) => ["claudeAiOauth", name]);
    const stamp = ["claudeAiOauth", "expiresAt"];
    return { ...account, login: { file: CREDENTIALS, keys: ["claudeAiOauth"], tokens, stamp } };
  },

  start(start) {
    const { agent, gateway, account, ignoreAgentFiles } = start;
    const own = settings(start);
    const env = only(own.env, (name) => !PRIVATE_VARIABLE.test(name));
    return {
      args: [
        ["-p", "--output-format", "stream-json", "--verbose"],
        ["--no-session-persistence", "--dangerously-skip-permissions"],
        // Only the partial messages carry a call's true output count.
        account && "--include-partial-messages",
        ignoreAgentFiles && ["--setting-sources", "", "--strict-mcp-config"],
        flag("--model", agent.model),
        flag("--effort", agent.effort),
      ],
      env: {
        ...only(start.env, (name) => /^ANTHROPIC_\w*MODEL$/.test(name)),
        ANTHROPIC_BASE_URL: gateway?.url ?? account?.base,
        ANTHROPIC_API_KEY: gateway?.placeholder,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        // A background task keeps the process alive after its result, and then calls the model again.
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
        // Without it, root may not skip the permission prompts.
        IS_SANDBOX: "1",
      },
      files: { [SETTINGS]: JSON.stringify({ ...without(own, LEFT_OUT), env }) },
    };
  },

  read(event) {
    switch (event.type) {
      case "assistant":
        return event.is_api_error_message ? [] : assistant(event);
      case "user":
        return list(event.message?.content).map((block) => ({ type: "idle", id: text(block?.tool_use_id) }));
      case "stream_event": {
        if (event.event?.type !== "message_delta") return [];
        return [{ type: "call", id: text(event.api_message_id), tokens: anthropicTokens(event.event.usage) }];
      }
      case "system":
        return event.subtype === "api_retry" ? [retry(event)] : [];
      case "rate_limit_event":
        return planLimit(event.rate_limit_info);
      case "result":
        return [
          total(event),
          event.is_error ? { type: "result", ending: failure(event) } : { type: "result", reply: text(event.result) },
        ];
      default:
        return [];
    }
  },
};

function settings(user: User): Json {
  return parseSettings(user.file(SETTINGS));
}

function assistant({ message, parent_tool_use_id: parent }: Json): (Report | ReportedUsage)[] {
  const blocks = list(message?.content).flatMap((block): Report[] => {
    if (block?.type === "tool_use")
      return [{ type: "tool", id: text(block.id), name: text(block.name), input: block.input }];
    return block?.type === "text" && !parent ? [{ type: "text", text: text(block.text), as: "message" }] : [];
  });
  const tokens = anthropicTokens(message?.usage);
  return [{ type: "call", id: text(message?.id), model: text(message?.model), tokens }, ...blocks];
}

function retry({ error, error_status, retry_delay_ms }: Json): Report {
  const status = amount(error_status);
  const message = status ? `the provider answered ${status} (${text(error)})` : "no connection to the provider";
  const resetsAt = Date.now() + amount(retry_delay_ms);
  return { type: "setback", ending: endingFor({ status, message, resetsAt }, signIn) };
}

function planLimit(limit: Json): Report[] {
  if (limit?.status !== "rejected" || limit.isUsingOverage) return [];
  const resetsAt = amount(limit.resetsAt) * 1000;
  const message = `the plan's ${text(limit.rateLimitType) || "usage"} limit was reached`;
  return [{ type: "setback", ending: fault({ kind: "rate_limit", message, ...(resetsAt && { resetsAt }) }) }];
}

/** From `modelUsage`, because `usage` leaves out subagents. */
function total({ modelUsage, total_cost_usd }: Json): ReportedUsage {
  const models = Object.values<Json>(modelUsage ?? {}).map((used) =>
    tokensApart({
      input: used?.inputTokens,
      output: used?.outputTokens,
      cacheReads: used?.cacheReadInputTokens,
      cacheWrites: used?.cacheCreationInputTokens,
    }),
  );
  return { type: "total", tokens: models.reduce(plus, NO_TOKENS), dollars: amount(total_cost_usd) };
}

/** A failed result still has the subtype "success", and may come with exit 0. */
function failure({ terminal_reason: reason, api_error_status, api_error, result, errors }: Json): Ending {
  if (reason === "max_turns" || reason === "budget_exhausted") return { how: "cut", why: `it stopped at ${reason}` };
  const message = text(result) || list(errors).join("; ") || text(reason);
  const code = reason === "prompt_too_long" ? reason : text(api_error);
  return endingFor({ status: amount(api_error_status), code, message }, signIn);
}

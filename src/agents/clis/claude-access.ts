/** Who pays for Claude Code, in its own order of preference. */
import { createHash } from "node:crypto";
import { isAbsolute } from "node:path";
import type { Problem } from "../../sandbox/sandbox.ts";
import type { Account, User } from "../adapter.ts";
import { takeOption } from "../arguments.ts";
import { anthropicOnFoundry } from "../clouds/azure.ts";
import { anthropicOnBedrock, regionOf } from "../clouds/bedrock.ts";
import { anthropicOnVertex } from "../clouds/vertex.ts";
import { keychainItem } from "../home/keychain.ts";
import { readIfThere } from "../home/user.ts";
import { type Json, merged, only, parseSettings, text } from "../json.ts";
import { type Source, unreadable } from "../malformed.ts";
import {
  BY_COMMAND,
  chosenByProject,
  type GatewayAccess,
  headersIn,
  isOn,
  type Key,
  keyIn,
  keyOf,
  unsupported,
} from "../providers.ts";
import { managedSources } from "./claude-managed.ts";

export const SETTINGS = ".claude/settings.json";
const IN_PROJECT = [SETTINGS, ".claude/settings.local.json"];
const CREDENTIALS = ".claude/.credentials.json";
const HELPER_LIFETIME = 5 * 60_000;

/** Each of these sends Claude Code somewhere other than Anthropic's own API. */
const ELSEWHERE = /^CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+)$/;
/** Each of these says where requests go, or on whose account. */
const CHOOSES = /^ANTHROPIC_\w*(BASE_URL|API_KEY|AUTH_TOKEN)$|^CLAUDE_CODE_OAUTH_TOKEN$/;
const CLOUDS: Record<string, (env: NodeJS.ProcessEnv) => Key | Problem> = {
  BEDROCK: anthropicOnBedrock,
  VERTEX: anthropicOnVertex,
  FOUNDRY: anthropicOnFoundry,
};

/** An organisation's settings win over the user's. */
export function settingsOf(user: User): Json {
  const own = parseSettings(user.file(SETTINGS));
  const managed = merged(...managedSources(user).map(([, source]) => parseSettings(source)));
  return {
    ...own,
    ...only(managed, (key) => key === "apiKeyHelper"),
    env: { ...stateOf(user).env, ...own.env, ...managed.env },
  };
}

function statePath({ env }: User): string {
  return env.CLAUDE_CONFIG_DIR ? ".claude/.claude.json" : ".claude.json";
}

function stateOf(user: User): Json {
  return parseSettings(user.file(statePath(user)));
}

function malformedSettings(user: User): Problem | undefined {
  return unreadable("claude", { comments: false, trailingCommas: false }, [
    ...[SETTINGS, statePath(user)].map(user.source),
    ...managedSources(user),
    ...IN_PROJECT.map((path): Source => [`this project's ${path}`, user.projectFile(path)]),
    ["claude's --settings", settingsArgument(user).source],
  ]);
}

/** A `--settings` among the user's arguments would replace pawl's, so the two are joined, and the CLI gets the `rest`. */
export function settingsArgument({ agent, projectFile }: User): { source: string | undefined; rest: string[] } {
  const { values, rest } = takeOption(agent.args ?? [], ["--settings"]);
  const given = values.at(-1) ?? "{}";
  return { source: /^\s*\{/.test(given) ? given : isAbsolute(given) ? readIfThere(given) : projectFile(given), rest };
}

/** Refuses settings, other than the user's own, that choose another provider or account. */
function otherChoice(user: User, env: NodeJS.ProcessEnv): Problem | undefined {
  const differs = ([name, value]: [string, unknown]): boolean =>
    ELSEWHERE.test(name) ? isOn(value) !== isOn(env[name]) : CHOOSES.test(name) && (value || "") !== (env[name] || "");
  const { source } = settingsArgument(user);
  if (source === undefined)
    return { problem: "the file of claude's --settings cannot be read", fix: "Check its path in `args`." };
  const files = IN_PROJECT.map((file) => [file, user.projectFile(file)]);
  for (const [file = "", content] of [...files, ["--settings", source]]) {
    const { env: variables, apiKeyHelper } = parseSettings(content);
    const [name] = Object.entries(variables ?? {}).find(differs) ?? [];
    if (name)
      return chosenByProject("claude", file, `Set ${name} alike in your shell, or under "env" in ~/${SETTINGS}.`);
    if (apiKeyHelper && apiKeyHelper !== settingsOf(user).apiKeyHelper)
      return chosenByProject("claude", file, `Set apiKeyHelper alike in ~/${SETTINGS}.`);
  }
  return undefined;
}

/** The variables in its settings win over the user's own. */
export function variablesOf(user: User): NodeJS.ProcessEnv {
  const given = Object.entries(settingsOf(user).env ?? {}).map(([name, value]) => [name, `${value}`]);
  return { ...user.env, ...Object.fromEntries(given) };
}

export function claudeAccess(user: User): Key | Account | Problem | undefined {
  const env = variablesOf(user);
  const refusal = malformedSettings(user) ?? otherChoice(user, env);
  if (refusal) return refusal;
  const found = cloudKey(user, env) ?? ownKey(user, env) ?? login(user, env) ?? consoleKey(user, env);
  const { ANTHROPIC_CUSTOM_HEADERS } = env;
  if (!found || "problem" in found || !ANTHROPIC_CUSTOM_HEADERS) return found;
  return found.billing === "key"
    ? { ...found, headers: headersIn(ANTHROPIC_CUSTOM_HEADERS) }
    : { ...found, env: { ...found.env, ANTHROPIC_CUSTOM_HEADERS } };
}

/** The variables that point Claude Code at the gateway. On a cloud it still writes its requests as that cloud takes them. */
export function gatewayVariables(
  { url, placeholder, cloud }: GatewayAccess,
  env: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  switch (cloud?.name) {
    case "bedrock":
      return {
        ...only(env, (name) => /^ANTHROPIC_BEDROCK_(REGION_PREFIX|SERVICE_TIER)$/.test(name)),
        CLAUDE_CODE_USE_BEDROCK: "1",
        ANTHROPIC_BEDROCK_BASE_URL: url,
        AWS_BEARER_TOKEN_BEDROCK: placeholder,
        AWS_REGION: regionOf(env),
      };
    case "vertex":
      return {
        ...only(env, (name) => /^(CLOUD_ML_REGION|VERTEX_REGION_\w+)$/.test(name)),
        CLAUDE_CODE_USE_VERTEX: "1",
        CLAUDE_CODE_SKIP_VERTEX_AUTH: "1",
        ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
        ANTHROPIC_VERTEX_PROJECT_ID: env.ANTHROPIC_VERTEX_PROJECT_ID || env.GOOGLE_CLOUD_PROJECT || env.GCLOUD_PROJECT,
        ANTHROPIC_CUSTOM_HEADERS: `api-key: ${placeholder}`,
      };
    case "foundry":
      return { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_BASE_URL: url, ANTHROPIC_FOUNDRY_API_KEY: placeholder };
    default:
      return { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: placeholder };
  }
}

function cloudKey(user: User, env: NodeJS.ProcessEnv): Key | Problem | undefined {
  const chosen = Object.keys(env).flatMap((name) => (isOn(env[name]) && ELSEWHERE.exec(name)?.[1]) || []);
  const [name] = chosen;
  if (name === undefined) return undefined;
  const other = chosen.find((one) => !CLOUDS[one]) ?? chosen[1];
  if (other)
    return unsupported(
      "claude",
      `the provider of CLAUDE_CODE_USE_${other}`,
      `Unset it, and choose one of Anthropic's own API, Bedrock, Vertex and Foundry. ${BY_COMMAND}`,
    );
  const key = CLOUDS[name]?.(env);
  if (!key || "problem" in key || !isOn(env[`CLAUDE_CODE_SKIP_${name}_AUTH`])) return key;
  // The user's own gateway logs in to the cloud, and takes a token of its own, if any.
  const {
    secret = "",
    source = "ANTHROPIC_AUTH_TOKEN",
    command,
  } = ownKey(user, { ...env, ANTHROPIC_API_KEY: undefined }) ?? {};
  return { ...key, secret, source, command, aws: undefined, header: undefined };
}

function ownKey(user: User, env: NodeJS.ProcessEnv): Key | undefined {
  const [key, helper] = [keyIn(env, "anthropic"), text(settingsOf(user).apiKeyHelper)];
  if (key || !helper) return key;
  const lifetime = Number(env.CLAUDE_CODE_API_KEY_HELPER_TTL_MS) || HELPER_LIFETIME;
  const command = { argv: ["/bin/sh", "-c", helper], env, lifetime, fix: `Run it by hand: it is in ~/${SETTINGS}.` };
  return { ...keyOf("anthropic", env, "", "your apiKeyHelper"), command, isAlsoBearer: true };
}

function login(user: User, env: NodeJS.ProcessEnv): Account | undefined {
  const account = {
    billing: "subscription" as const,
    provider: "anthropic" as const,
    hosts: ["api.anthropic.com", "platform.claude.com", "claude.ai"],
    base: env.ANTHROPIC_BASE_URL,
  };
  const token = env.CLAUDE_CODE_OAUTH_TOKEN;
  if (token) return { ...account, env: { CLAUDE_CODE_OAUTH_TOKEN: token } };
  const keychain = keychainItem(serviceOf("Claude Code-credentials", env), env);
  const inKeychain = parseSettings(keychain.read()).claudeAiOauth;
  const { accessToken, scopes } = inKeychain ?? parseSettings(user.file(CREDENTIALS)).claudeAiOauth ?? {};
  // A Console login leaves a token too, which cannot call a model.
  if (!accessToken || (Array.isArray(scopes) && !scopes.includes("user:inference"))) return undefined;
  const tokens = ["accessToken", "refreshToken"].map((name) => ["claudeAiOauth", name]);
  const stamp = ["claudeAiOauth", "expiresAt"];
  const store = inKeychain && keychain;
  return { ...account, login: { file: CREDENTIALS, keys: ["claudeAiOauth"], tokens, stamp, store } };
}

/** Logging in with a Console account makes an API key. */
function consoleKey(user: User, env: NodeJS.ProcessEnv): Key | undefined {
  const secret = keychainItem(serviceOf("Claude Code", env), env).read() || text(stateOf(user).primaryApiKey);
  return secret ? keyOf("anthropic", env, secret, "your Claude Console login") : undefined;
}

function serviceOf(name: string, { CLAUDE_CONFIG_DIR: folder }: NodeJS.ProcessEnv): string {
  return folder ? `${name}-${createHash("sha256").update(folder.normalize()).digest("hex").slice(0, 8)}` : name;
}

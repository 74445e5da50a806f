import type { Problem } from "../sandbox/sandbox.ts";

export type ProviderName = "anthropic" | "openai" | "google";

interface Provider {
  /** The variables that may hold its key; the first one set wins. */
  keys: [string, ...string[]];
  baseVariable: string;
  base: string;
  /** The header that carries a key as it is. Without one, the key is a bearer token. */
  header?: string;
}

export const providers: Record<ProviderName, Provider> = {
  anthropic: {
    keys: ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
    baseVariable: "ANTHROPIC_BASE_URL",
    base: "https://api.anthropic.com",
    header: "x-api-key",
  },
  openai: { keys: ["OPENAI_API_KEY"], baseVariable: "OPENAI_BASE_URL", base: "https://api.openai.com/v1" },
  google: {
    keys: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    baseVariable: "GOOGLE_GEMINI_BASE_URL",
    base: "https://generativelanguage.googleapis.com",
    header: "x-goog-api-key",
  },
};

/** Every variable that holds a model provider's key or an agent's login token. */
export const secretNames: string[] = [
  ...Object.values(providers).flatMap((provider) => provider.keys),
  "CLAUDE_CODE_OAUTH_TOKEN",
  "CODEX_API_KEY",
  "COPILOT_PROVIDER_API_KEY",
  "COPILOT_PROVIDER_BEARER_TOKEN",
  "COPILOT_GITHUB_TOKEN",
];

/** A user's API key and where it is good. It stays outside the sandbox. */
export interface Key {
  billing: "key";
  provider: ProviderName;
  secret: string;
  /** Where it was found, for messages. */
  source: string;
  base: string;
  header: string | undefined;
  /** The server runs its models on the user's own machine. */
  isFree?: boolean;
}

export const BY_COMMAND =
  "pawl can also start the CLI through agent.command, with its credentials in sandbox.env and its provider's hosts in sandbox.network.";

/** For a provider that the user has chosen and pawl cannot reach. No other may be used in its place. */
export function unsupported(agent: string, choice: string, fix: string): Problem {
  return { problem: `${agent} is set to use ${choice}, which pawl does not support`, fix };
}

export function keyOf(name: ProviderName, env: NodeJS.ProcessEnv, secret: string, source: string): Key {
  const { base, baseVariable, header } = providers[name];
  return {
    billing: "key",
    provider: name,
    secret: secret.trim(),
    source,
    base: env[baseVariable] || base,
    header: source.endsWith("_TOKEN") ? undefined : header,
  };
}

export function keyIn(
  env: NodeJS.ProcessEnv,
  name: ProviderName,
  variables: string[] = providers[name].keys,
): Key | undefined {
  const source = variables.find((variable) => env[variable]?.trim());
  return source === undefined ? undefined : keyOf(name, env, env[source] ?? "", source);
}

/** Says what is wrong with a key that no request could carry. Never quotes the key. */
export function problemWith({ provider, base, secret, source }: Key): Problem | undefined {
  if (!URL.canParse(base) || !/^https?:/i.test(base)) {
    const { baseVariable, base: usual } = providers[provider];
    return {
      problem: `the base URL for ${source} is not an http or https URL`,
      fix: `Set ${baseVariable} like ${usual}.`,
    };
  }
  if (/[^ -~]/.test(secret)) {
    return { problem: `${source} holds a line break or another stray character`, fix: "Copy the key again." };
  }
  return undefined;
}

/** What a session gets in place of a key: the gateway's address, and a placeholder that is good only there. */
export interface GatewayAccess {
  provider: ProviderName;
  url: string;
  port: number;
  placeholder: string;
}

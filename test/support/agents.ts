import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";
import { PATH } from "./tools.ts";

export const AGENTS = ["claude", "codex", "copilot", "gemini", "opencode"] as const;
export type AgentName = (typeof AGENTS)[number];

export const DUMMY_KEY = "dummy-key-that-no-provider-knows";

const pinned = (name: AgentName): string =>
  fileURLToPath(new URL(`../agents/node_modules/.bin/${name}`, import.meta.url));

const anthropic = (url: string) => ({ ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: url });
const openai = (url: string) => ({ OPENAI_API_KEY: DUMMY_KEY, OPENAI_BASE_URL: `${url}/v1` });

const access: Record<AgentName, (url: string) => Record<string, string>> = {
  claude: anthropic,
  codex: openai,
  copilot: (url) => ({ ...openai(url), COPILOT_MODEL: "gpt-4.1" }),
  gemini: (url) => ({ GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: url, GEMINI_MODEL: "gemini-2.5-pro" }),
  opencode: anthropic,
};

const made: string[] = [];
afterAll(() => {
  for (const folder of made.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/** For `test.skipIf(!hasAgent("codex"))`. CI has to run every test, so there a missing CLI is an error. */
export function hasAgent(name: AgentName): boolean {
  if (existsSync(pinned(name))) return true;
  if (process.env.CI) throw new Error(`${name} is missing, and CI may skip no test. Run: node scripts/setup.mjs test`);
  return false;
}

/** The whole environment of a user who has this one pinned CLI, a fresh home, and a dummy key for the mock. */
export function agentEnv(
  name: AgentName,
  model: { url: string },
): { HOME: string; PATH: string; [name: string]: string } {
  const folder = mkdtempSync(join(tmpdir(), "pawl-user-"));
  made.push(folder);
  const [home, bin] = [join(folder, "home"), join(folder, "bin")];
  mkdirSync(home);
  mkdirSync(bin);
  symlinkSync(pinned(name), join(bin, name));
  return { HOME: home, PATH: `${bin}:${PATH}`, ...access[name](model.url) };
}
